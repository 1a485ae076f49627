"""The operator's settings for NPLT and RDT. Their addresses are flags of `purify api`."""

import ssl

from pydantic import Field

from purify.pipelines.core.errors import SettingsError
from purify.workers.settings import FromEnvironment


class TransportSettings(FromEnvironment):
    nplt_certificate: str | None = None
    """A PEM file with a certificate chain. With it, NPLT speaks only TLS."""
    nplt_private_key: str | None = None
    """A PEM file with that certificate's key, unless the same file holds it."""
    max_nplt_connections: int = Field(default=256, gt=0)
    """For one API process. One key may hold a quarter of them."""
    max_rdt_transfers: int = Field(default=64, gt=0)
    """For one API process. Past it, clients fall back on NPLT."""

    def tls(self) -> ssl.SSLContext | None:
        if not self.nplt_certificate:
            if self.nplt_private_key:
                raise SettingsError("PURIFY_NPLT_PRIVATE_KEY needs PURIFY_NPLT_CERTIFICATE")
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            # Without a password, OpenSSL would ask the terminal for one.
            context.load_cert_chain(self.nplt_certificate, self.nplt_private_key, password="")
        except OSError as error:
            cause = "not a PEM chain with its unencrypted key"
            raise SettingsError(
                f"PURIFY_NPLT_CERTIFICATE {self.nplt_certificate} or its private key cannot be "
                f"used: {cause if isinstance(error, ssl.SSLError) else error.strerror}"
            ) from None
        return context
