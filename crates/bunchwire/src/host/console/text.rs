//! Text for a terminal.

use std::fmt;

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use crate::wording::escape;

/// Bytes of one value that people are shown.
const VALUE_BYTES: usize = 120;

/// A value as JSON, cut short if it is long.
pub(super) fn brief(value: &Value) -> String {
    let text = escape(&value.to_string());
    match text.floor_char_boundary(VALUE_BYTES) {
        end if end == text.len() => text,
        end => format!("{}... ({} bytes)", &text[..end], text.len()),
    }
}

/// Properties as `set` takes them.
pub(super) fn assignments(properties: &Map<String, Value>) -> String {
    let each = properties.iter().map(|(name, value)| format!("{name}={}", brief(value)));
    each.collect::<Vec<_>>().join(" ")
}

/// Rows with aligned columns. Cells are escaped, and columns of numbers lean right.
#[derive(Clone, Debug)]
pub struct Table<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    /// A table with these headings.
    pub fn new(headings: [&str; COLUMNS]) -> Self {
        Self { rows: vec![headings.map(escape)] }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: [&dyn fmt::Display; COLUMNS]) {
        self.rows.push(cells.map(|cell| escape(&cell.to_string())));
    }
}

impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_number = |cell: &String| cell == "-" || cell.parse::<f64>().is_ok();
        let columns: [_; COLUMNS] = std::array::from_fn(|at| {
            let cells = self.rows.iter().map(|row| &row[at]);
            let width = cells.clone().map(|cell| cell.width()).max().unwrap_or_default();
            (width, cells.skip(1).all(is_number))
        });
        for (number, row) in self.rows.iter().enumerate() {
            let cells = row.iter().zip(columns).map(|(cell, (width, leans_right))| {
                let padding = " ".repeat(width - cell.width());
                if leans_right { padding + cell } else { format!("{cell}{padding}") }
            });
            let line = cells.collect::<Vec<_>>().join("  ");
            write!(f, "{}{}", if number == 0 { "" } else { "\n" }, line.trim_end())?;
        }
        Ok(())
    }
}
