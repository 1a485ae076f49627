from selectolax.lexbor import LexborHTMLParser

def parse(
    page: bytes, lean: bool, rich: bool
) -> tuple[LexborHTMLParser, list[memoryview], list[bytes]]: ...
