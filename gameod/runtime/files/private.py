"""New files that only their user can read."""

import os
import sys
from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """Raises OSError, and FileExistsError rather than overwrite. Leaves a whole file or none."""
    descriptor = _create(path)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
    except OSError:
        path.unlink(missing_ok=True)
        raise


if sys.platform != "win32":

    def _create(path: Path) -> int:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)

else:
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _GENERIC_WRITE = 0x40000000
    _CREATE_NEW = 1
    _SDDL_REVISION = 1
    _TOKEN_USER = 1
    _CURRENT_PROCESS_TOKEN = wintypes.HANDLE(-4)
    _INVALID_HANDLE = wintypes.HANDLE(-1).value

    _advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
    _kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel32.CreateFileW.restype = wintypes.HANDLE

    class _SecurityAttributes(ctypes.Structure):
        _fields_ = (
            ("length", wintypes.DWORD),
            ("descriptor", wintypes.LPVOID),
            ("inherit", wintypes.BOOL),
        )

    def _check(succeeded: object) -> None:
        if not succeeded:
            raise ctypes.WinError(ctypes.get_last_error())

    def _user_sid() -> str:
        user = (wintypes.LPVOID * 32)()  # a pointer to the SID, and room for the SID behind it
        size = wintypes.DWORD(ctypes.sizeof(user))
        _check(
            _advapi32.GetTokenInformation(
                _CURRENT_PROCESS_TOKEN, _TOKEN_USER, user, size, ctypes.byref(size)
            )
        )
        text = wintypes.LPWSTR()
        _check(_advapi32.ConvertSidToStringSidW(wintypes.LPVOID(user[0]), ctypes.byref(text)))
        sid = str(text.value)
        _kernel32.LocalFree(text)
        return sid

    def _create(path: Path) -> int:
        """Windows ignores a mode. The file gets an ACL that inherits nothing and names one user."""
        descriptor = wintypes.LPVOID()
        _check(
            _advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW(
                f"D:P(A;;FA;;;{_user_sid()})", _SDDL_REVISION, ctypes.byref(descriptor), None
            )
        )
        attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        try:
            handle = _kernel32.CreateFileW(
                str(path), _GENERIC_WRITE, 0, ctypes.byref(attributes), _CREATE_NEW, 0, None
            )
            _check(handle != _INVALID_HANDLE)
        finally:
            _kernel32.LocalFree(descriptor)
        return msvcrt.open_osfhandle(handle, os.O_WRONLY)
