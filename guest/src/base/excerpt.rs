//! The end of a program's output, as text.

pub fn excerpt(tail: &[u8], total: u64) -> String {
    if total <= tail.len() as u64 {
        return String::from_utf8_lossy(tail).into_owned();
    }
    // The cut may have fallen inside a character.
    let torn = tail.iter().take(3).take_while(|byte| matches!(byte, 0x80..0xc0)).count();
    let kept = tail.get(torn..).unwrap_or_default();
    let cut = total - kept.len() as u64;
    format!("[output truncated: the first {cut} bytes are cut]\n{}", String::from_utf8_lossy(kept))
}
