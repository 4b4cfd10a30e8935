//! Long-term keys on disk: a server's, each player's, and those pinned for known servers.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;

use super::advice::about_file;
use crate::wording::escape;
use crate::{PublicKey, SecretKey};

type KeyBytes = [u8; 32];

const FORMAT_VERSION: u32 = 1;
const SECRET: &str = "bunchwire-secret-key";
const PUBLIC: &str = "bunchwire-public-key";

/// Far more than a key file holds, in any encoding.
const FILE_BYTES: u64 = 4096;

/// 32 bytes of the system's randomness.
///
/// # Panics
///
/// If the system has none to give, since nothing can be kept safe without it.
pub fn system_seed() -> [u8; 32] {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).expect("the system gives no random numbers");
    seed
}

/// Why a key cannot be read or kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// No directory was given, and the user has no home.
    #[error("this user has no data folder to keep keys in: name a state directory")]
    NoDataFolder,
    /// The system refused.
    #[error("cannot use {}: {}", shown(.path), about_file(.cause))]
    Io {
        /// The key's file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file does not hold a key of the kind expected.
    #[error("the key file {} is damaged: restore it, or delete it to start with a new key", shown(.0))]
    Damaged(PathBuf),
    /// The file has a format from the future.
    #[error("the key file {} has format version {version}: use a newer build to read it", shown(.path))]
    Newer {
        /// The key's file.
        path: PathBuf,
        /// The version that it states.
        version: u32,
    },
}

/// A directory of small text files, each with one key and private to the user.
///
/// A file that cannot be understood is reported, and never overwritten.
#[derive(Clone, Debug)]
pub struct KeyStore {
    dir: PathBuf,
}

impl KeyStore {
    /// Uses `dir`, or `bunchwire` in the user's data folder. It is created with the first key.
    pub fn open(dir: Option<&Path>) -> Result<Self, KeyError> {
        let default = || dirs::data_dir().map(|data| data.join("bunchwire"));
        let dir = dir.map(Path::to_owned).or_else(default).ok_or(KeyError::NoDataFolder)?;
        Ok(Self { dir })
    }

    /// The server's secret key, made on first use.
    pub fn server_secret(&self) -> Result<SecretKey, KeyError> {
        secret_at(&self.dir.join("server.key")).map(SecretKey::from_bytes)
    }

    /// The secret key that is this player's identity, made on first use. Case matters in a name.
    pub fn player_secret(&self, name: &str) -> Result<SecretKey, KeyError> {
        secret_at(&self.dir.join("players").join(file_stem(name) + ".key"))
            .map(SecretKey::from_bytes)
    }

    /// The public key pinned for `host:port`, if any.
    pub fn pinned(&self, server: &str) -> Result<Option<PublicKey>, KeyError> {
        Ok(read(&self.pin_path(server), PUBLIC)?.map(PublicKey))
    }

    /// Pins a public key for `host:port`, in place of any earlier one.
    pub fn pin(&self, server: &str, key: PublicKey) -> Result<(), KeyError> {
        if self.pinned(server)? == Some(key) {
            return Ok(());
        }
        let path = self.pin_path(server);
        let written = draft(&path, PUBLIC, &key.0).and_then(|draft| Ok(draft.persist(&path)?));
        written.map(drop).map_err(|cause| KeyError::Io { path, cause })
    }

    /// The file to delete in order to forget the key of `host:port`.
    pub fn pin_path(&self, server: &str) -> PathBuf {
        self.dir.join("known-servers").join(file_stem(&server.to_lowercase()) + ".pub")
    }
}

/// A hint for people, then a hash that tells names apart on any file system.
fn file_stem(name: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let hint: String = name.chars().take(40).map(plain).collect();
    format!("{hint}_{}", hex::encode(&digest(&SHA256, name.as_bytes()).as_ref()[..12]))
}

fn secret_at(path: &Path) -> Result<KeyBytes, KeyError> {
    if let Some(key) = read(path, SECRET)? {
        return Ok(key);
    }
    let failed = |cause| KeyError::Io { path: path.into(), cause };
    let key = system_seed();
    match draft(path, SECRET, &key).map_err(failed)?.persist_noclobber(path) {
        Ok(_) => Ok(key),
        // Another process got there first, and its key is the one that counts.
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => {
            read(path, SECRET)?.ok_or_else(|| failed(lost.error))
        }
        Err(other) => Err(failed(other.error)),
    }
}

fn read(path: &Path, kind: &str) -> Result<Option<KeyBytes>, KeyError> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(FILE_BYTES).read_to_end(&mut bytes)) {
        Ok(_) => parse(path, kind, &encoding_rs::UTF_8.decode(&bytes).0).map(Some),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(KeyError::Io { path: path.into(), cause }),
    }
}

fn parse(path: &Path, kind: &str, text: &str) -> Result<KeyBytes, KeyError> {
    let damaged = || KeyError::Damaged(path.into());
    let words: Vec<_> = text.split_whitespace().collect();
    let [stated_kind, version, body @ ..] = &words[..] else { return Err(damaged()) };
    match (version.parse(), body) {
        _ if *stated_kind != kind => Err(damaged()),
        (Ok(FORMAT_VERSION), [key]) => hex::FromHex::from_hex(key).map_err(|_| damaged()),
        (Ok(version), _) if version > FORMAT_VERSION => {
            Err(KeyError::Newer { path: path.into(), version })
        }
        _ => Err(damaged()),
    }
}

/// The whole file, on disk beside `path` and ready to be renamed. `tempfile` gives it mode 0600.
fn draft(path: &Path, kind: &str, key: &KeyBytes) -> io::Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(path);
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)?;

    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(format!("{kind} {FORMAT_VERSION}\n{}\n", hex::encode(key)).as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn shown(path: &Path) -> String {
    escape(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;
    use std::{fs, thread};

    use super::*;

    fn store() -> (KeyStore, tempfile::TempDir) {
        let root = tempfile::tempdir().unwrap();
        (KeyStore::open(Some(&root.path().join("state"))).unwrap(), root)
    }

    #[test]
    fn any_name_gets_its_own_lasting_key_inside_the_store() {
        let (store, _root) = store();
        let long = "é".repeat(500);
        let names = ["ann", "Ann", "", "..", "../ann", "a/b", "a\\b", "a\0b", "CON", &long];
        let keys = names.map(|name| store.player_secret(name).unwrap().public());
        assert_eq!(keys, names.map(|name| store.player_secret(name).unwrap().public()));
        assert_eq!(HashSet::from(keys).len(), names.len());

        let files = fs::read_dir(store.dir.join("players")).unwrap();
        let folded: HashSet<_> =
            files.map(|it| it.unwrap().file_name().to_ascii_lowercase()).collect();
        assert_eq!(folded.len(), names.len());
    }

    #[test]
    fn racing_first_uses_end_with_one_key() {
        let ((store, _root), start) = (store(), Barrier::new(8));
        let first_use = || {
            start.wait();
            store.server_secret().unwrap().public()
        };
        let keys = thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(first_use)).map(|racer| racer.join().unwrap())
        });
        assert_eq!(keys, [store.server_secret().unwrap().public(); 8]);
        assert_eq!(fs::read_dir(&store.dir).unwrap().count(), 1, "the losers leave no drafts");
    }

    #[test]
    fn a_pin_belongs_to_one_host_and_port_until_its_file_is_deleted() {
        let (store, _root) = store();
        store.pin("Play.Example:7777", PublicKey([1; 32])).unwrap();
        assert_eq!(store.pinned("play.example:7777").unwrap(), Some(PublicKey([1; 32])));
        assert_eq!(store.pinned("play.example:7778").unwrap(), None);
        store.pin("play.example:7777", PublicKey([2; 32])).unwrap();
        assert_eq!(store.pinned("play.example:7777").unwrap(), Some(PublicKey([2; 32])));
        fs::remove_file(store.pin_path("play.example:7777")).unwrap();
        assert_eq!(store.pinned("play.example:7777").unwrap(), None);
    }

    #[test]
    fn a_file_saved_by_a_windows_editor_holds_the_same_key() {
        let (store, _root) = store();
        let (key, path) = (store.server_secret().unwrap().public(), store.dir.join("server.key"));
        let text = fs::read_to_string(&path).unwrap().replace('\n', "\r\n");
        fs::write(&path, format!("\u{feff}{text}\r\n")).unwrap();
        assert_eq!(store.server_secret().unwrap().public(), key);
    }

    #[test]
    fn a_file_that_is_not_understood_is_named_and_left_alone() {
        let (store, _root) = store();
        store.pin("h:1", PublicKey([1; 32])).unwrap();
        let (secret, pin) = (store.dir.join("server.key"), store.pin_path("h:1"));
        for (text, cause) in [
            (String::new(), "damaged"),
            (format!("{SECRET} 1\nabcd\n"), "damaged"),
            (fs::read_to_string(&pin).unwrap(), "damaged"),
            (format!("{SECRET} 2\nsomething new\n"), "version 2"),
        ] {
            fs::write(&secret, &text).unwrap();
            let error = store.server_secret().unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains(secret.to_str().unwrap()), "{error}");
            assert_eq!(fs::read_to_string(&secret).unwrap(), text);
        }
        fs::write(&pin, "junk").unwrap();
        assert!(store.pin("h:1", PublicKey([2; 32])).is_err());
        assert_eq!(fs::read_to_string(&pin).unwrap(), "junk");
    }

    #[cfg(unix)]
    #[test]
    fn only_the_user_can_read_the_store() {
        use std::os::unix::fs::PermissionsExt;

        let (store, _root) = store();
        store.server_secret().unwrap();
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&store.dir), mode(&store.dir.join("server.key"))), (0o700, 0o600));
    }
}
