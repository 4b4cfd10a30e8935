//! The framing of checkpoints and replays: a line with the format's name and version, and then blocks.
//!
//! ```text
//! block:  kind u8 · length u64 · CRC-32 of the contents · CRC-32 of these 13 bytes · contents
//! ```
//!
//! Its numbers are little-endian.

pub(crate) const HEAD_BYTES: usize = 17;

/// What a file's first line says.
pub(crate) struct Format {
    pub name: &'static str,
    pub version: u32,
}

/// Why a file does not start with that line.
pub(crate) enum BadLine {
    OtherFormat,
    CutShort,
    Newer { version: u32 },
    Damaged { at: usize },
}

impl Format {
    pub fn line(&self) -> Vec<u8> {
        format!("{} {}\n", self.name, self.version).into()
    }

    /// Returns the line's length.
    pub fn check_line(&self, file: &[u8]) -> Result<usize, BadLine> {
        let (line, at) = (self.line(), self.name.len() + 1);
        if file.starts_with(&line) {
            return Ok(line.len());
        }
        if line.starts_with(file) {
            return Err(BadLine::CutShort);
        }
        let rest = file.strip_prefix(&line[..at]).ok_or(BadLine::OtherFormat)?;
        let text = rest.split(|&byte| byte == b'\n').next().and_then(|it| str::from_utf8(it).ok());
        Err(match text.and_then(|text| text.parse().ok()) {
            Some(version) if version > self.version => BadLine::Newer { version },
            _ => BadLine::Damaged { at },
        })
    }
}

pub(crate) struct Head {
    pub kind: u8,
    pub length: u64,
    checksum: [u8; 4],
}

impl Head {
    /// `None` if it fails its own checksum.
    pub fn read(bytes: &[u8; HEAD_BYTES]) -> Option<Self> {
        (bytes[13..] == checksum(&bytes[..13])).then(|| Self {
            kind: bytes[0],
            length: u64::from_le_bytes(std::array::from_fn(|at| bytes[1 + at])),
            checksum: std::array::from_fn(|at| bytes[9 + at]),
        })
    }

    /// The head of a block with these contents.
    pub fn of(kind: u8, contents: &[u8]) -> [u8; HEAD_BYTES] {
        let mut head = [kind; HEAD_BYTES];
        head[1..9].copy_from_slice(&(contents.len() as u64).to_le_bytes());
        head[9..13].copy_from_slice(&checksum(contents));
        let (checked, own) = head.split_at_mut(13);
        own.copy_from_slice(&checksum(checked));
        head
    }

    pub fn vouches_for(&self, contents: &[u8]) -> bool {
        self.checksum == checksum(contents)
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}
