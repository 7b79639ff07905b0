//! The variables that a command gets.

use crate::agents::log::mask::holds_a_credential;
use crate::io::session::Session;

/// So that a script can tell. Nothing in Holdshort goes by it, since a project's settings can set any variable.
const MARK: &str = "HOLDSHORT_SANDBOX";
/// Git fails if one of these is missing, so it is emptied.
const GIT_SETTING: &str = "GIT_CONFIG_VALUE_";
/// Shorter words, such as `KEY` and `AUTH`, tell of a credential only at a name's end.
const SHORTEST_TELLING_WORD: usize = 5;

/// With the names of the credentials that are withheld.
pub fn of(session: &Session, shown: &[String], cwd: &str) -> (Vec<(String, String)>, Vec<String>) {
    let mut set = vec![(MARK.to_owned(), "1".to_owned())];
    set.extend((cwd != session.context.folder).then(|| ("PWD".to_owned(), cwd.to_owned())));
    let (mut env, mut withheld) = (Vec::new(), Vec::new());
    for variable in session
        .context
        .variables
        .iter()
        .filter(|variable| set.iter().all(|(name, _)| *name != variable.name))
    {
        let (name, Some(value)) = (&variable.name, &variable.value) else { continue };
        if shown.contains(name) || !is_a_credential(name, value) {
            env.push((name.clone(), value.clone()));
        } else if name.starts_with(GIT_SETTING) {
            env.push((name.clone(), String::new()));
        } else {
            withheld.push(name.clone());
        }
    }
    env.append(&mut set);
    (env, withheld)
}

fn is_a_credential(name: &str, value: &str) -> bool {
    let is_telling = |name: &str| holds_a_credential(&format!("{name}=x"));
    let mut words = name
        .split('_')
        .filter(|word| word.len() >= SHORTEST_TELLING_WORD && word.len() < name.len());
    // In a list of folders or colours, `secret:` and `key=` give no value.
    let is_a_list = value.starts_with('/') || name == "LS_COLORS";
    !value.is_empty()
        && (is_telling(name) || words.any(is_telling) || !is_a_list && holds_a_credential(value))
}

#[cfg(test)]
mod tests {
    use super::is_a_credential;

    #[test]
    fn a_credential_is_told_by_its_name_or_its_form() {
        let by_name = ["GITHUB_TOKEN", "DB_PASSWORD_PROD", "STRIPE_KEY", "npm_config__auth"];
        assert_eq!(by_name.map(|name| is_a_credential(name, "$made up")), [true; 4]);
        assert!(is_a_credential("DATABASE_URL", "postgres://me:made-up@localhost/db"));
        assert!(is_a_credential("ANY", "ghp_madeUp0123456789madeUp"));
        for (name, value) in [
            ("PATH", "/opt/secret:/bin"),
            ("PWD", "/a"),
            ("TOKENIZERS_PARALLELISM", "1"),
            ("GIT_CONFIG_KEY_0", "a.b"),
            ("URL", "http://a:80/"),
        ] {
            assert!(!is_a_credential(name, value), "{name}");
        }
    }
}
