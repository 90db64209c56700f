"""Having Linux cut this process off from files, sockets and other processes, for good.

Two kernel features do it. Neither needs a privilege or a namespace, and both bind root too.
A seccomp filter allows only the system calls that computing on open pipes needs, and opening a
file to read it. Landlock narrows that reading to a few folders. Where the kernel has no Landlock,
the filter allows no opening at all.

The calls go through ctypes, because libseccomp is not installed everywhere. The numbers and
layouts are those of <linux/seccomp.h>, <linux/filter.h>, <linux/landlock.h> and <asm/unistd.h>.
"""

import ctypes
import errno
import os
import platform
import struct
from collections.abc import Iterable
from pathlib import Path

# Each system call's number on x86-64 and on 64-bit Arm, which lacks some of the old ones.
_ALWAYS_ALLOWED = {
    # Descriptors that are open already
    "read": (0, 63),
    "write": (1, 64),
    "writev": (20, 66),
    "pread64": (17, 67),
    "lseek": (8, 62),
    "close": (3, 57),
    "getdents64": (217, 61),
    # Sizes and times of files, by which Python finds its modules
    "stat": (4, None),
    "fstat": (5, 80),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    # Memory
    "brk": (12, 214),
    "mmap": (9, 222),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "munmap": (11, 215),
    "sysinfo": (99, 179),
    # Its own threads
    "futex": (202, 98),
    "set_robust_list": (273, 99),
    "rseq": (334, 293),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "getpid": (39, 172),
    "gettid": (186, 178),
    "exit": (60, 93),
    "exit_group": (231, 94),
    # Signals, clocks and chance
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "restart_syscall": (219, 128),
    "sigaltstack": (131, 132),
    "setitimer": (38, 103),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "gettimeofday": (96, 169),
    "getrandom": (318, 278),
}
_OPENAT, _CLONE, _TGKILL, _SECCOMP = (257, 56), (56, 220), (234, 131), (317, 277)
_CLONE3, _LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 435, 444, 445, 446
# For each processor: its column in the pairs above, and its AUDIT_ARCH value.
_PROCESSORS = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

_PR_SET_NO_NEW_PRIVS = 38
_CLONE_THREAD = 0x10000
_READ_FILE, _READ_DIR, _RULE_PATH_BENEATH = 1 << 2, 1 << 3, 1  # Landlock's
_SET_MODE_FILTER, _ALL_THREADS = 1, 1  # seccomp's

# The filter is a classic BPF program. These are its operations, the offsets of what it can load,
# and its verdicts.
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_DENY = _FAIL | errno.EACCES


def restrict_reading(readable: Iterable[Path], listable: Iterable[Path]) -> bool:
    """Let the calling thread read only below the `readable` folders, by Landlock.

    Below the `listable` ones it may see names too. Returns False, with nothing restricted, if the
    kernel or the container does not offer Landlock.
    """
    _forgo_privileges()
    try:
        ruleset = _call(_LANDLOCK_CREATE_RULESET, struct.pack("Q", _READ_FILE | _READ_DIR), 8, 0)
    except OSError:
        return False
    for folders, access in ((readable, _READ_FILE | _READ_DIR), (listable, _READ_DIR)):
        for folder in folders:
            descriptor = os.open(folder, os.O_PATH)
            rule = struct.pack("=Qi", access, descriptor)
            _call(_LANDLOCK_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
            os.close(descriptor)
    _call(_LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    return True


def restrict_system_calls(*, may_open: bool) -> None:
    """Make every system call that decoding does not need fail with EACCES, by seccomp.

    `may_open` allows opening files to read them. Raises OSError if the filter cannot be set.
    """
    if platform.machine() not in _PROCESSORS:
        raise OSError(f"there is no seccomp filter for {platform.machine()}")
    column, architecture = _PROCESSORS[platform.machine()]
    allow, deny = _step(_RETURN, _ALLOW), _step(_RETURN, _DENY)

    def by_argument(position: int, test: int, value: int, yes: bytes, no: bytes) -> list[bytes]:
        return [_step(_LOAD, _ARGUMENTS + 8 * position), _step(test, value, skip=1), yes, no]

    verdicts = {numbers[column]: [allow] for numbers in _ALWAYS_ALLOWED.values()}
    # Threads, but no processes. The filter cannot read clone3's flags; told that there is no
    # such call, the C library uses clone.
    verdicts[_CLONE[column]] = by_argument(0, _IF_ANY_BIT, _CLONE_THREAD, allow, deny)
    verdicts[_CLONE3] = [_step(_RETURN, _FAIL | errno.ENOSYS)]
    # Signals only to itself, which is how abort() works.
    verdicts[_TGKILL[column]] = by_argument(0, _IF_EQUAL, os.getpid(), allow, deny)
    if may_open:
        writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
        verdicts[_OPENAT[column]] = by_argument(2, _IF_ANY_BIT, writing, deny, allow)

    # A 32-bit call has other numbers, so the architecture is checked first.
    program = [_step(_LOAD, _ARCHITECTURE), _step(_IF_EQUAL, architecture, skip=0, jump=1), deny]
    program.append(_step(_LOAD, _NUMBER))
    for number, steps in verdicts.items():
        if number is not None:
            program += [_step(_IF_EQUAL, number, skip=len(steps)), *steps]
    program.append(deny)
    code = ctypes.create_string_buffer(b"".join(program))
    _forgo_privileges()
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    _call(_SECCOMP[column], _SET_MODE_FILTER, _ALL_THREADS, header)


def _step(operation: int, value: int, *, jump: int = 0, skip: int = 0) -> bytes:
    """One BPF instruction. A test passes over `jump` instructions if it holds, else `skip`."""
    return struct.pack("HBBI", operation, jump, skip, value)


def _forgo_privileges() -> None:
    """Give up gaining privileges by exec, as both features demand of an ordinary user."""
    ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))


def _call(number: int, *arguments: int | bytes) -> int:
    """Make a system call. Bytes are passed by their address."""
    words = [ctypes.c_long(one) if isinstance(one, int) else one for one in (number, *arguments)]
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
