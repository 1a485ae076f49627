# cython: boundscheck=False, wraparound=False, cdivision=True
"""Gathers a page's characters into runs: text on one baseline, with no wide gap in it.

It calls PDFium for each character, which through ctypes would take several times as long as
parsing the page. The caller holds the lock.
"""

from libc.math cimport atan2, cos, fabs, hypot, lround, sin, M_PI
from libc.string cimport memcmp, strstr

import ctypes
from unicodedata import normalize

import pypdfium2_raw

ctypedef void *Handle

cdef struct Rect:
    float left, top, right, bottom

cdef struct Matrix:
    float a, b, c, d, e, f

cdef enum:
    _BOLD = 1
    _MONO = 2
    _ARTIFACT = 4
    _PALE = 8
    _DOWNWARD = 16
    _SCANNED = 32

cdef enum:  # PDFium's own.
    INVISIBLE = 3
    LINE_END_HYPHEN = 2

BOLD, MONO, ARTIFACT, PALE, DOWNWARD, SCANNED = (
    _BOLD, _MONO, _ARTIFACT, _PALE, _DOWNWARD, _SCANNED
)

cdef dict _ACCENTS = {
    0x60: "\u0300", 0xB4: "\u0301", 0x2C6: "\u0302", 0x2DC: "\u0303", 0xAF: "\u0304",
    0x2D8: "\u0306", 0x2D9: "\u0307", 0xA8: "\u0308", 0x2DA: "\u030a", 0x2C7: "\u030c",
}
"""Each with its combining form."""
cdef tuple _BOLD_NAMES = tuple(b"bold black -medi cmbx sfbx heavy".split())
cdef tuple _MONO_NAMES = tuple(
    b"mono monl courier consol menlo monaco cascadia typewriter codepro firacode "
    b"cmtt sftt txtt".split()
)


cdef size_t _address(name) except 0:
    return ctypes.cast(getattr(pypdfium2_raw, name), ctypes.c_void_p).value


ctypedef int (*Count)(Handle) noexcept
ctypedef unsigned int (*NumberAt)(Handle, int) noexcept
ctypedef Handle (*HandleAt)(Handle, int) noexcept
ctypedef double (*SizeAt)(Handle, int) noexcept
ctypedef int (*StructAt)(Handle, int, void *) noexcept
ctypedef int (*PointAt)(Handle, int, double *, double *) noexcept
ctypedef int (*ColourAt)(Handle, int, unsigned *, unsigned *, unsigned *, unsigned *) noexcept
ctypedef unsigned long (*FontAt)(Handle, int, char *, unsigned long, int *) noexcept
ctypedef Handle (*MarkAt)(Handle, unsigned long) noexcept
ctypedef int (*MarkName)(Handle, char *, unsigned long, unsigned long *) noexcept

cdef Count count_chars = <Count>_address("FPDFText_CountChars")
cdef NumberAt get_unicode = <NumberAt>_address("FPDFText_GetUnicode")
cdef HandleAt get_object = <HandleAt>_address("FPDFText_GetTextObject")
cdef SizeAt get_font_size = <SizeAt>_address("FPDFText_GetFontSize")
cdef StructAt get_box = <StructAt>_address("FPDFText_GetLooseCharBox")
cdef StructAt get_matrix = <StructAt>_address("FPDFText_GetMatrix")
cdef PointAt get_origin = <PointAt>_address("FPDFText_GetCharOrigin")
cdef ColourAt get_colour = <ColourAt>_address("FPDFText_GetFillColor")
cdef FontAt get_font = <FontAt>_address("FPDFText_GetFontInfo")
cdef Count get_render_mode = <Count>_address("FPDFTextObj_GetTextRenderMode")
cdef Count count_marks = <Count>_address("FPDFPageObj_CountMarks")
cdef MarkAt get_mark = <MarkAt>_address("FPDFPageObj_GetMark")
cdef MarkName get_mark_name = <MarkName>_address("FPDFPageObjMark_GetName")


cdef class Run:
    """Its lengths are in points, in a frame turned by its angle: x along it, and y downward."""

    cdef public str text
    cdef public double left, right, baseline, size
    cdef public int angle, flags


cdef struct Look:
    double size, cosine, sine
    int angle, flags


def read_runs(size_t text_page):
    cdef Handle page = <Handle>text_page, owner, last_owner = NULL
    cdef int index, count = count_chars(page), letters = 0, bold = 0, mono = 0, votes = 0
    cdef unsigned int code, last_code = 0
    cdef bint has_space = False, is_downward, is_unspaced, is_raised
    cdef double x, y, left, right, baseline, size, drop, shift
    cdef double gap = 0, last_left = 0, last_baseline = 0
    cdef Rect box
    cdef Look look = Look(0, 1, 0, 0, 0)
    cdef Run run = None
    runs, characters = [], []
    for index in range(count):
        code = get_unicode(page, index)
        if code in (32, 9, 10, 13, 0xA0):
            # PDFium breaks the line around a raised letter too.
            has_space |= code not in (10, 13)
            continue
        owner = get_object(page, index)
        if owner != last_owner or run is None:
            last_owner = owner
            _read_look(page, index, owner, &look)
        get_origin(page, index, &x, &y)
        get_box(page, index, &box)
        baseline = x * look.sine - y * look.cosine
        x = ((box.left + box.right) * look.cosine + (box.top + box.bottom) * look.sine) / 2
        size = (box.right - box.left) if fabs(look.cosine) > 0.99 else (
            (box.top - box.bottom) if fabs(look.sine) > 0.99 else look.size * 0.7
        )
        left, right = x - fabs(size) / 2, x + fabs(size) / 2
        is_downward, is_unspaced = False, _is_unspaced(code) and _is_unspaced(last_code)
        if run is not None:
            size = max(run.size, look.size)
            gap = max(left - run.right, run.left - right)
            drop, shift = (baseline - last_baseline) / size, fabs(left - last_left) / size
            if run.flags & _DOWNWARD:  # In vertical text, punctuation is off centre.
                is_downward = shift < 0.9 and -0.1 < drop < 2.1
            else:
                is_downward = letters == 1 and is_unspaced and shift < 0.3 and 0.8 < drop < 1.15
            if 0x590 <= code < 0x900 and 0x590 <= last_code < 0x900 and gap > 0:
                gap = 0  # Arabic and Hebrew come in another order than they were drawn in.
            if (
                look.angle != run.angle or (look.flags ^ run.flags) & _ARTIFACT
                or ((look.flags ^ run.flags) & _PALE and size > 1.8 * min(run.size, look.size))
                or not is_downward and (
                    run.flags & _DOWNWARD or fabs(baseline - run.baseline) > 0.55 * size
                    or gap > (3 if look.angle % 90 else 1.5 if look.flags & _SCANNED else 0.9) * size
                )
            ):
                runs.append(_finished(run, characters, letters, bold, mono))
                run, is_downward = None, False
        if run is None:
            run = Run.__new__(Run)
            run.left, run.right, run.angle, run.flags = left, right, look.angle, look.flags
            characters, letters, bold, mono, votes = [], 0, 0, 0, 0
        elif is_downward:
            run.flags |= _DOWNWARD
        elif (has_space and gap > 0.03 * size) if is_unspaced else (has_space or gap > 0.17 * size):
            characters.append(" ")  # PDFium misses some spaces.
        elif 48 <= last_code <= 57 and (48 <= code <= 57 or code in (45, 0x2212)):
            is_raised = last_baseline - baseline > 0.25 * size and look.size < 0.85 * size
            if is_raised:
                characters.append("^")  # So that 10³ is not read as 103.
        # The size and the baseline are those of most letters, and not of a note's mark.
        if votes == 0:
            run.size, run.baseline = look.size, baseline if not is_downward else run.baseline
        votes += 1 if fabs(look.size - run.size) < 0.05 * run.size else -1
        run.left, run.right = min(run.left, left), max(run.right, right)
        run.flags &= look.flags | ~_PALE
        character = "-" if code == LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
        if letters and not has_space and fabs(left - last_left) < 0.2 * look.size:
            # TeX draws an accent and its letter one over the other.
            if last_code in _ACCENTS and character.isalpha() and gap < 0:
                characters.pop()
                character = normalize("NFC", character.replace("ı", "i") + _ACCENTS[last_code])
        characters.append(character)
        letters += 1
        bold += look.flags & _BOLD != 0
        mono += look.flags & _MONO != 0
        has_space, last_code, last_left, last_baseline = False, code, left, baseline
    if run is not None:
        runs.append(_finished(run, characters, letters, bold, mono))
    return runs


cdef inline bint _is_unspaced(unsigned int code) noexcept:
    """Chinese and Japanese."""
    return code >= 0x2E80 and not (0xA4D0 <= code < 0xF900 or 0xFB00 <= code < 0xFE30) and (
        not 0xFE70 <= code < 0xFF00 and not 0x10000 <= code < 0x20000
    )


cdef Run _finished(Run run, list characters, int letters, int bold, int mono):
    run.text = "".join(characters)
    run.flags &= ~(_BOLD | _MONO)
    run.flags |= _BOLD * (bold > 0.9 * letters) | _MONO * (mono > 0.9 * letters)
    return run


cdef void _read_look(Handle page, int index, Handle owner, Look *look) noexcept:
    cdef Matrix matrix = Matrix(1, 0, 0, 1, 0, 0)
    cdef unsigned red = 0, green = 0, blue = 0, alpha = 255
    cdef double size = get_font_size(page, index), width
    get_matrix(page, index, &matrix)
    width = hypot(matrix.a, matrix.b)
    look.size = fabs(size * (matrix.a * matrix.d - matrix.b * matrix.c) / width) if width else 0
    if not look.size > 0.1:
        look.size = 0.1
    look.angle = (lround(atan2(matrix.b, matrix.a) * 180 / M_PI) + (540 if size < 0 else 360)) % 360
    if (look.angle + 5) % 90 <= 10:  # A scan lies a little askew.
        look.angle = (look.angle + 5) // 90 * 90 % 360
    look.cosine, look.sine = cos(look.angle * M_PI / 180), sin(look.angle * M_PI / 180)
    if owner and get_render_mode(owner) == INVISIBLE:  # OCR's text, whose font means nothing.
        look.flags = _SCANNED
        return
    get_colour(page, index, &red, &green, &blue, &alpha)
    look.flags = _font_flags(page, index) | _ARTIFACT * (owner != NULL and _is_artifact(owner))
    if 0 < alpha < 160 or 480 < red + green + blue < 740:
        look.flags |= _PALE


cdef int _font_flags(Handle page, int index) noexcept:
    cdef char[128] name
    cdef int described = 0, at = 0, flags = 0
    name[0] = 0
    get_font(page, index, name, sizeof(name), &described)
    while name[at]:
        name[at] |= 32
        at += 1
    if _holds(name, _BOLD_NAMES):
        flags |= _BOLD
    if _holds(name, _MONO_NAMES) and not strstr(name, "monotype"):
        flags |= _MONO
    return flags


cdef bint _holds(char *name, tuple parts) noexcept:
    for part in parts:
        if strstr(name, <bytes>part):
            return True
    return False


cdef bint _is_artifact(Handle owner) noexcept:
    cdef char[64] name
    cdef unsigned long size = 0
    cdef int number
    for number in range(count_marks(owner)):
        if get_mark_name(get_mark(owner, number), name, sizeof(name), &size) and size == 18:
            if not memcmp(name, b"A\0r\0t\0i\0f\0a\0c\0t\0", 16):  # In UTF-16.
                return True
    return False
