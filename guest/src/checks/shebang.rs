//! Reading a script's `#!` line.

/// The most that Linux reads of the line.
pub const MAX_LINE_BYTES: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub struct Shebang<'a> {
    pub interpreter: &'a str,
    /// The program that the interpreter starts, if that is `env`.
    pub through_env: Option<&'a str>,
}

/// `head` is the start of a file that begins with `#!`. The error is a cause that quotes nothing.
pub fn parse(head: &[u8]) -> Result<Shebang<'_>, &'static str> {
    let line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    if line.len() >= MAX_LINE_BYTES {
        return Err("its #! line is too long");
    }
    if line.ends_with(b"\r") {
        return Err("its #! line ends with a carriage return");
    }
    let line = str::from_utf8(line)
        .ok()
        .filter(|line| !line.contains(|letter: char| letter.is_control() && letter != '\t'));
    let line =
        line.and_then(|line| line.strip_prefix("#!")).ok_or("its #! line is not plain text")?;
    let words: Vec<_> = line.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let (interpreter, arguments) = match words.split_first() {
        Some((interpreter, arguments)) if interpreter.starts_with('/') => (*interpreter, arguments),
        _ => return Err("its #! line names no absolute interpreter"),
    };
    if !interpreter.ends_with("/env") {
        return Ok(Shebang { interpreter, through_env: None });
    }
    // Options, assignments and quoting would change which program `env` starts.
    let plain =
        |name: &str| !name.starts_with(['-', '#']) && !name.contains(['=', '$', '\\', '"', '\'']);
    match arguments {
        [name] | ["-S", name, ..]
            if plain(name) && (name.starts_with('/') || !name.contains('/')) =>
        {
            Ok(Shebang { interpreter, through_env: Some(name) })
        }
        _ => Err("its #! line is neither `env NAME` nor `env -S NAME …`"),
    }
}
