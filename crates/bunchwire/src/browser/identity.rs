//! Players' secret keys in local storage, each as `{"version":1,"secret":"HEX"}`.

use serde::Deserialize;
use web_sys::Window;
use web_sys::wasm_bindgen::JsValue;

use super::{BrowserError, random_bytes, text};

const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
struct StoredIdentity {
    version: u32,
    /// A later format may have anything here.
    #[serde(default)]
    secret: serde_json::Value,
}

/// The key of the player `name`, made on first use, and a warning if it cannot be kept.
pub(super) fn of(name: &str, window: &Window) -> Result<([u8; 32], Option<String>), BrowserError> {
    let (item, fresh) = (format!("bunchwire/players/{name}"), random_bytes());
    let stored = format!(r#"{{"version":{FORMAT_VERSION},"secret":"{}"}}"#, hex::encode(fresh));
    match get_or_set(window, &item, stored) {
        Ok(stored) => Ok((parse(item, &stored)?, None)),
        Err(denial) => {
            let warning = "the browser keeps no identity, so a reload will make a new player";
            Ok((fresh, Some(format!("{warning}: {}", text(&denial)))))
        }
    }
}

fn get_or_set(window: &Window, item: &str, value: String) -> Result<String, JsValue> {
    let storage = window.local_storage()?.ok_or("local storage is turned off")?;
    storage.get_item(item)?.map_or_else(|| storage.set_item(item, &value).map(|()| value), Ok)
}

fn parse(item: String, stored: &str) -> Result<[u8; 32], BrowserError> {
    match serde_json::from_str(stored) {
        Ok(StoredIdentity { version, .. }) if version > FORMAT_VERSION => {
            Err(BrowserError::NewerIdentity(item))
        }
        Ok(StoredIdentity { version: FORMAT_VERSION, secret }) => {
            hex::deserialize(secret).map_err(|_| BrowserError::DamagedIdentity(item))
        }
        _ => Err(BrowserError::DamagedIdentity(item)),
    }
}
