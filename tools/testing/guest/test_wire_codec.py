# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The scripted peer's own codec, held against the two examples in RFC 5044."""

import io

import pytest

import rdmap
from mpa import FIGURE_5, FIGURE_6, Framing

pytestmark = pytest.mark.tidy


@pytest.mark.parametrize(("position", "msn", "fpdu"), [(0, 1, FIGURE_5), (492, 2, FIGURE_6)],
                         ids=["figure-5", "figure-6"])
def test_codec_matches_the_rfc(position, msn, fpdu):
    send = rdmap.send(bytes(24)).but(msn=msn)
    assert Framing(markers=True, position=position).frame(send.encode()) == fpdu
    ulpdu = Framing(markers=True, position=position).read(io.BytesIO(fpdu).read)
    assert rdmap.Segment.decode(ulpdu) == send


@pytest.mark.parametrize("octet", [23, 30, 51], ids=["marker", "payload", "crc"])
def test_codec_notices_damage(octet):
    fpdu = bytearray(FIGURE_6)
    fpdu[octet] ^= 4
    with pytest.raises(AssertionError):
        Framing(markers=True, position=492).read(io.BytesIO(fpdu).read)
