//! NetGUID exports, which tell the peer what a number stands for:
//! `0 u1 · count i32 · records`, a record being `GUID packed · flags u8 · [outer · name · [checksum]]`.

use super::{BitReader, BitWriter, Malformed, Result};
use crate::limits;

const HAS_PATH: u64 = 1;
const NO_LOAD: u64 = 2;
const HAS_CHECKSUM: u64 = 4;

/// A NetGUID and, the first time, the path that it stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Odd for what both ends know by name, even for what is made at run time. Never 0.
    pub guid: u64,
    /// Whether the peer should wait for the object and not load it.
    pub no_load: bool,
    /// The path.
    pub path: Option<ExportPath>,
}

/// An object's name within its outer object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExportPath {
    /// The object that contains it.
    pub outer: Option<Box<Export>>,
    /// The name.
    pub name: String,
    /// A checksum of the object's description.
    pub checksum: Option<u32>,
}

impl Export {
    /// Decodes the exports at the start of a payload.
    pub fn read_all(bits: &mut BitReader<'_>) -> Result<Vec<Self>> {
        if bits.read_bit()? {
            return Err(Malformed("field-name tables are not supported"));
        }
        let count = bits.read(32)?;
        (0..count).filter_map(|_| Self::read(bits, 0).transpose()).collect()
    }

    /// Decodes a reference to an object in one of Unreal's payloads: a NetGUID, which is 0 for null.
    /// The NetGUID 1 stands for an object that has none, and a record's flags and path follow it.
    pub fn read_reference(bits: &mut BitReader<'_>) -> Result<u64> {
        let mut plain = *bits;
        let guid = plain.read_packed()?;
        match guid {
            1 => drop(Self::read(bits, 0)?),
            _ => *bits = plain,
        }
        Ok(guid)
    }

    /// Encodes the start of a payload that has exports.
    pub fn write_all(exports: &[Self], out: &mut BitWriter) {
        out.write_bit(false);
        out.write(exports.len() as u64, 32);
        exports.iter().for_each(|export| export.write(out));
    }

    fn read(bits: &mut BitReader<'_>, depth: usize) -> Result<Option<Self>> {
        if depth > limits::NESTING {
            return Err(Malformed("exports nested too deeply"));
        }
        let guid = bits.read_packed()?;
        if guid == 0 {
            return Ok(None);
        }
        let flags = bits.read(8)?;
        let mut path = None;
        if flags & HAS_PATH != 0 {
            path = Some(ExportPath {
                outer: Self::read(bits, depth + 1)?.map(Box::new),
                name: bits.read_string()?,
                checksum: if flags & HAS_CHECKSUM != 0 {
                    Some(bits.read(32)? as u32)
                } else {
                    None
                },
            });
        }
        Ok(Some(Self { guid, no_load: flags & NO_LOAD != 0, path }))
    }

    fn write(&self, out: &mut BitWriter) {
        out.write_packed(self.guid);
        let no_load = if self.no_load { NO_LOAD } else { 0 };
        let Some(path) = &self.path else {
            return out.write(no_load, 8);
        };
        out.write(HAS_PATH | no_load | path.checksum.map_or(0, |_| HAS_CHECKSUM), 8);
        match &path.outer {
            Some(outer) => outer.write(out),
            None => out.write_packed(0),
        }
        out.write_string(&path.name);
        if let Some(checksum) = path.checksum {
            out.write(checksum.into(), 32);
        }
    }
}
