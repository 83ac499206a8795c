"""Whether a folder is on a drive where SQLite's write-ahead log is unsafe.

That log needs memory shared by all who use the store, which two computers do not have. And a sync client copies the
log and the store at different moments.
"""

import re
from pathlib import Path

import psutil

_LOCAL = re.compile(r"ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|overlay|apfs|hfs|ntfs3?|refs|ufs", re.IGNORECASE)
_SYNCED = re.compile(
    r"(dropbox|onedrive|google ?drive|my drive|shared drives|icloud ?drive|mobile documents|cloudstorage|box sync"
    r"|nextcloud|owncloud|seafile)\b|box$",
    re.IGNORECASE,
)
_SYNC_MARKERS = (".dropbox.cache", ".stfolder", ".sync", ".tmp.drivedownload", ".nextcloudsync.log")


def hazard(folder: Path) -> str:
    """Name the kind of place, or give "" for a local disk. A file system not known to be local counts as remote."""
    folder = folder.resolve()
    for place in (folder, *folder.parents):
        if _SYNCED.match(place.name) or any((place / marker).exists() for marker in _SYNC_MARKERS):
            return f"the synced folder {place}"
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    # Of two mounts at one point, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    if mount and _LOCAL.fullmatch(mount.fstype) and "remote" not in mount.opts.split(","):
        return ""
    return f"a network drive ({mount.fstype})" if mount else "a network drive"
