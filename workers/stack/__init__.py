"""The whole service on one machine: what `purify up` installs, starts and watches."""
