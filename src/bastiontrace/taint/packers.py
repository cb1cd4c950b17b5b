"""The files that go into and come out of programs that copy, download, filter, pack, encode or encrypt."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import basename

from bastiontrace.actions.options import Option, operands_of, options_of
from bastiontrace.detect.folders import entered, located

COPIERS = frozenset(["cp", "mv", "ln", "install", "rsync"])
_SUFFIXES = {
    "gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "lzma": ".lzma", "zstd": ".zst", "lz4": ".lz4",
    "brotli": ".br", "compress": ".Z",
}  # fmt: skip
# The options of each program that take a value.
_VALUED = {
    **dict.fromkeys(COPIERS, "-t --target-directory -m -e --exclude --include"),
    **dict.fromkeys(_SUFFIXES, "-o -S --suffix -T"),
    **dict.fromkeys(["base64", "base32", "basenc"], "-w --wrap -b -o --output"),
    **dict.fromkeys(["gpg", "gpg2"], "-o --output -r --recipient -u -z --passphrase --passphrase-file --passphrase-fd "
                    "--cipher-algo --pinentry-mode --trust-model --homedir -f --recipient-file"),
    **dict.fromkeys(["7z", "7za", "dd", "rev", "zcat", "hexdump", "uuencode"], ""),
    "tar": "-f --file -C --directory -T --files-from -X --exclude-from --exclude -I -b -H --transform",
    "zip": "-P --password -b -n -t -x --exclude -i --include",
    "openssl": "-in -out",
    "age": "-o --output -r --recipient -R -i",
    "iconv": "-f -t -o --output",
    "xxd": "-c -g -l -s",
    "od": "-A -t -N -j",
    "fold": "-w",
    "split": "-b -l -n -a -C",
}  # fmt: skip
_VALUED_IN_DOWNLOADS = {
    "curl": "-o --output --output-dir -H -X -A -u -d",
    "wget": "-O --output-document -P --directory-prefix",
    "git": "-b --branch --depth -o --origin -c -C",
}
# The same for filters. The first operand of these is a pattern or a program, unless -e or -f gives that.
_VALUED_IN_SEARCHES = {
    **dict.fromkeys(["grep", "egrep", "rg"], "-e --regexp -f -A -B -C -m -g --glob --include --exclude --exclude-dir"),
    "sed": "-e --expression -f",
    "awk": "-F -v -f",
    "jq": "-f --indent",
}
_VALUED_IN_FILTERS = {
    **dict.fromkeys(["head", "tail"], "-n -c --lines --bytes"), "sort": "-k -t -o", "cut": "-d -f -c -b", "uniq": "-f",
}  # fmt: skip

Files = tuple[list[str], list[str]]


def is_packer(program: str) -> bool:
    return program in _VALUED


def files_of(program: str, words: Sequence[str]) -> Files | None:
    """What such a program reads and writes. Both are empty in the middle of a pipe."""
    if not is_packer(program):
        return None
    words = list(words[1:])
    if program == "tar" and words and words[0][:1] != "-":
        words[0] = f"-{words[0]}"
    options = list(options_of(words, _VALUED[program].split(), is_bundled=program != "openssl"))
    given, names = dict(options), [value for name, value in options if not name]
    output = [given[name] for name in ("-o", "--output", "-out") if given.get(name)]
    if program == "tar":
        return _of_tar(options)
    if program in COPIERS:
        return _of_copy(names, given.get("-t") or given.get("--target-directory"))
    if program in _SUFFIXES:
        return _of_compressor(names, output, given, given.get("-S") or _SUFFIXES[program])
    if program == "zip":
        end = next((at for at, (name, _) in enumerate(options) if name in ("-x", "--exclude", "-i")), len(options))
        names = [value for name, value in options[:end] if not name]
        return names[1:], names[:1]
    if program.startswith("7z"):
        return (names[2:], names[1:2]) if names[:1] == ["a"] else None
    if program == "openssl":
        is_connecting = names[:1] in (["s_client"], ["s_server"])
        return None if is_connecting else ([given["-in"]] if "-in" in given else [], output)
    if program == "dd":
        ends = dict([each.partition("=")[::2] for each in names])
        return [ends["if"]] if "if" in ends else [], [ends["of"]] if "of" in ends else []
    if program == "split":
        return names[:1], [f"{names[1] if names[1:] else 'x'}*"]
    if program.startswith("gpg"):
        if given.keys().isdisjoint(["-c", "--symmetric", "-e", "--encrypt", "--enarmor", "--store"]):
            return (names, output) if "-d" in given or "--decrypt" in given else None
        suffix = ".gpg" if given.keys().isdisjoint(["-a", "--armor", "--enarmor"]) else ".asc"
        return names, output or [each + suffix for each in names]
    return (names[:1], names[1:2] * (program == "xxd")) if program in ("xxd", "uuencode") else (names, output)


def filtered(program: str, words: Sequence[str]) -> list[str] | None:
    """The files that a filter such as `grep` or `head` takes its lines from."""
    if program in _VALUED_IN_FILTERS:
        return operands_of(words[1:], _VALUED_IN_FILTERS[program].split())
    if program not in _VALUED_IN_SEARCHES or any(word.startswith(("--arg", "--rawfile", "--slurpf")) for word in words):
        return None
    options = list(options_of(words[1:], _VALUED_IN_SEARCHES[program].split()))
    has_pattern = any(name in ("-e", "-f", "--regexp", "--expression") for name, _ in options) and program != "jq"
    return [value for name, value in options if not name][not has_pattern :]


def downloaded(program: str, words: Sequence[str], address: str) -> list[str]:
    """The file that a download is saved as, or the folder of a clone, which ends in a slash."""
    if program not in _VALUED_IN_DOWNLOADS:
        return []
    options = list(options_of(words[1:], _VALUED_IN_DOWNLOADS[program].split()))
    given, names = dict(options), [value for name, value in options if not name]
    name = address.partition("?")[0].rpartition("://")[2].rstrip("/").partition("/")[2].rpartition("/")[2]
    if program == "git":
        folder = (names[2] if names[2:] else name.removesuffix(".git")).rstrip("/.")
        return [f"{folder}/"] if folder and names[:1] == ["clone"] else []
    outputs = ("-o", "--output") if program == "curl" else ("-O", "--output-document")
    if named := [given[each] for each in outputs if each in given]:
        return [each for each in named if each not in ("", "-") and not each.startswith("/dev/")]
    is_saved = "-O" in given or "--remote-name" in given if program == "curl" else "--spider" not in given
    folder = given.get("-P") or given.get("--directory-prefix") or given.get("--output-dir") or ""
    return [located(name, folder)] if is_saved and name else []


def _of_tar(options: list[Option]) -> Files | None:
    given, folder, members = dict(options), "", []
    if given.keys().isdisjoint(["-c", "--create", "-r", "--append", "-u", "--update"]):
        return None
    for name, value in options:
        if name in ("-C", "--directory"):
            folder = entered(value, folder)
        elif not name:
            members.append(located(value, folder))
    return members, [given[name] for name in ("-f", "--file") if name in given]


def _of_copy(names: list[str], folder: str | None) -> Files:
    if not folder and len(names) > 1:
        *names, target = names
        if len(names) == 1 and not target.endswith(("/", ".")):
            return names, [target]
        folder = target
    return names, [f"{folder.rstrip('/')}/{basename(each.rstrip('/'))}" for each in names] if folder else []


def _of_compressor(names: list[str], output: list[str], given: dict[str, str], suffix: str) -> Files:
    if output or "-c" in given or "--stdout" in given:
        return names, output
    is_unpacking = "-d" in given or "--decompress" in given
    return names, [each.removesuffix(suffix) if is_unpacking else each + suffix for each in names if each != "-"]
