"""Unlocking an APFS volume that a Mac encrypted."""

import struct
import subprocess
from pathlib import Path

import pytest

from fslab.hosts import native
from fslab.traces import BLOCK
from support import scanning
from support.environment import require
from support.scanning import PASSPHRASE, library_listing, lines_of, listing_of, scanned_listing


@pytest.fixture
def image(sample):
    return sample("apfs-encrypted.img")


def test_only_the_passphrase_unlocks_it(programs, image):
    expected = library_listing(image, passphrase=PASSPHRASE)
    assert len(expected) == 7
    assert scanned_listing(programs, image, "--unlock", input=PASSPHRASE) == expected
    for typed in ("", "\n", PASSPHRASE[:-1], f"{PASSPHRASE} "):
        (volume,) = lines_of(programs.attempt("fs-scan", "--unlock", image, input=typed), "volume")
        assert volume["locked"] and "files" not in volume


def test_a_volume_with_the_keys_of_a_macs_hardware_asks_for_no_passphrase(programs, image):
    scanning.patch_objects(image, b"APSB", 264, "<Q", lambda flags: flags & ~8)
    (volume,) = lines_of(programs.attempt("fs-scan", image), "volume")
    assert "hardware" in volume["refused"] and not volume["locked"]


def test_the_macs_variant_unlocks_it_through_an_imitation_of_commoncrypto(image, tmp_path):
    arguments = [
        word.replace("cipher_other", "cipher_darwin") for word in native.arguments("fs-scan", "linux")
    ]
    imitation = Path(__file__).parents[1] / "standins/native/commoncrypto.c"
    argv = ["cc", *arguments, imitation, "-l:libcrypto.so.3", "-rdynamic", "-O0", "-o", tmp_path / "fs-scan"]
    subprocess.run(argv, check=True)
    argv = [tmp_path / "fs-scan", "--unlock", "--list", image]
    done = subprocess.run(argv, input=PASSPHRASE, capture_output=True, text=True, check=True)
    assert listing_of(lines_of(done, "path")) == library_listing(image, passphrase=PASSPHRASE)


def decrypt_keybag(content, block, uuid):
    """AES-XTS with the UUID for both keys."""

    def aes(direction, data):
        argv = ["openssl", "enc", "-aes-128-ecb", "-nopad", direction, "-K", uuid.hex()]
        return subprocess.run(argv, input=data, capture_output=True, check=True).stdout

    tweaks, masks = aes("-e", b"".join((8 * block + n).to_bytes(16, "little") for n in range(8))), b""
    for start in range(0, len(tweaks), 16):
        mask = int.from_bytes(tweaks[start : start + 16], "little")
        for _ in range(32):
            masks += mask.to_bytes(16, "little")
            mask = (mask << 1) % 2**128 ^ (mask >> 127) * 0x87

    def masked(data):
        return bytes(a ^ b for a, b in zip(data, masks, strict=True))

    place = slice(block * BLOCK, (block + 1) * BLOCK)
    content[place] = masked(aes("-d", masked(content[place])))
    assert content[place] == scanning.sealed(content[place])
    return content[place]


def test_damage_to_the_keybags_gives_a_message_or_the_true_counts(programs, raw_device, image):
    """They are decrypted first, and get a right checksum after the damage, so that it reaches the parser."""
    require("openssl")
    content = bytearray(image.read_bytes())
    (first,) = struct.unpack_from("<Q", content, 1296)
    bag = decrypt_keybag(content, first, content[72:88])
    owner, tag, second = struct.unpack_from("<16sH6xQ", bag, 48)
    assert tag == 3
    decrypt_keybag(content, second, owner)
    image.write_bytes(content)
    options = {"flags": ["--unlock"], "blocks": [first, second], "input": PASSPHRASE}
    assert scanning.check_mutations(programs, raw_device, image, 50, reseal=True, **options) > 5
