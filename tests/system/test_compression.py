import pytest

from backstory.system.compression import OverLimitError, ZstdError, compress, decompress, open_lines, zstd


def without_size(content):
    compressor = zstd.ZstdCompressor()
    frame = compressor.compress(content) + compressor.flush()
    assert zstd.get_frame_info(frame).decompressed_size is None
    return frame


@pytest.mark.parametrize("pack", [compress, without_size])
def test_the_limit_holds_whether_or_not_the_frame_states_its_size(pack):
    assert decompress(pack(b"a" * 1000), 1000) == b"a" * 1000
    with pytest.raises(OverLimitError):
        decompress(pack(b"a" * 1001), 1000)
    with pytest.raises(ZstdError):
        decompress(pack(b"a" * 1000)[:-1], 1000)


def test_lines_are_read_across_frames_up_to_an_unfinished_one(tmp_path):
    path = tmp_path / "log.zst"
    path.write_bytes(compress(b"one\ntw") + compress(b"o\nthree\n") + compress(b"four\n")[:-2])
    with open_lines(str(path)) as file:
        assert list(iter(file.readline, b"")) == [b"one\n", b"two\n", b"three\n"]
