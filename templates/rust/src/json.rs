//! Just enough JSON to start without a dependency. For more, `cargo add serde_json`.

use std::str::Chars;

/// The first string value with this key, at any depth.
pub fn field(json: &str, key: &str) -> Option<String> {
    let mut chars = json.chars();
    loop {
        chars.find(|&c| c == '"')?;
        if string(&mut chars)? != key {
            continue;
        }
        let value = chars.as_str().trim_start().strip_prefix(':');
        if let Some(text) = value.and_then(|value| value.trim_start().strip_prefix('"')) {
            return string(&mut text.chars());
        }
    }
}

/// Reads up to the closing quote. JSON's escapes are UTF-16 units, so it collects those.
fn string(chars: &mut Chars) -> Option<String> {
    let mut units = Vec::new();
    loop {
        match chars.next()? {
            '"' => return Some(String::from_utf16_lossy(&units)),
            '\\' => units.push(match chars.next()? {
                'u' => u16::from_str_radix(&chars.take(4).collect::<String>(), 16).ok()?,
                'b' => 8,
                't' => 9,
                'n' => 10,
                'f' => 12,
                'r' => 13,
                other => other as u16,
            }),
            other => units.extend_from_slice(other.encode_utf16(&mut [0; 2])),
        }
    }
}
