//! A file of blocks, which is only ever added to.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

pub(super) struct Log {
    file: File,
    /// Where its last whole block ends.
    len: u64,
    /// There may be part of a block behind that.
    is_torn: bool,
}

/// Opens for writing, and makes files that only the user can read.
pub(in crate::host) fn private() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).clone()
}

impl Log {
    /// Replaces whatever a killed server has left at `path`.
    pub fn create(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        _ = std::fs::remove_file(path);
        let mut log = Self { file: private().create_new(true).open(path)?, len: 0, is_torn: false };
        log.append(bytes).map(|()| log)
    }

    /// A file whose first `len` bytes are sound. Nothing is changed before the first append.
    pub fn open(path: &Path, len: usize) -> io::Result<Self> {
        Ok(Self { file: private().open(path)?, len: len as u64, is_torn: true })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn append(&mut self, block: &[u8]) -> io::Result<()> {
        if std::mem::replace(&mut self.is_torn, true) {
            self.file.set_len(self.len)?;
            self.file.seek(SeekFrom::Start(self.len))?;
            // A copy of a checkpoint has the mode that its copier gave it. Some file systems have none.
            #[cfg(unix)]
            let _ = self.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        }
        self.file.write_all(block)?;
        (self.len, self.is_torn) = (self.len + block.len() as u64, false);
        Ok(())
    }

    /// The work of getting it, and its name in `folder`, onto the disk.
    pub fn syncer(&self, folder: &Path) -> io::Result<impl FnOnce() -> io::Result<()> + use<>> {
        let (file, folder) = (self.file.try_clone()?, folder.to_owned());
        Ok(move || {
            // Not every system can open or sync a folder.
            file.sync_data().map(|()| _ = File::open(folder).and_then(|it| it.sync_all()))
        })
    }
}
