//! Telling that an `allow` pattern lets a command choose the code that runs.

use crate::commands::pattern::base_name;

/// What follows any of these is code, or names it.
const RUNNERS: &str = "\
    python -c,python -m,node -e,deno run,deno eval,bun run,bun x,ruby -e,perl -e,php -r,java -jar,\
    sh -c,bash -c,zsh -c,fish -c,pwsh -c,eval,source,awk,sudo,env,xargs,ssh,\
    npx,bunx,uvx,tsx,ts-node,npm exec,npm run,npm install,npm i,pnpm exec,pnpm dlx,pnpm run,pnpm add,\
    yarn exec,yarn dlx,yarn run,yarn add,pip install,pipx run,uv run python -c,uv tool run,uv add,\
    uv pip install,poetry run python -c,bundle exec,cargo run,cargo install,go run,dotnet run,\
    make -f,just --command,mise exec,docker run,docker exec,docker compose run,git config";

/// A command that `pattern` leaves open, and that runs any code.
pub fn any_code(pattern: &str) -> Option<&'static str> {
    let mut words = pattern.split(' ').skip_while(|word| word.contains('=')).peekable();
    // As in `python3.12`.
    let program = base_name(words.next()?)
        .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let fixed = Vec::from_iter(std::iter::from_fn(|| words.next_if(|word| !word.contains('*'))));
    let open = words.next()?.split('*').next()?;
    RUNNERS.split(',').find(|runner| {
        let mut own = runner.split(' ');
        own.next() == Some(program)
            && fixed.iter().all(|word| own.next().is_some_and(|name| is_among(name, word)))
            && own.next().unwrap_or_default().starts_with(open)
    })
}

/// `word` may be `{a,b}`, or have a version after it.
fn is_among(name: &str, word: &str) -> bool {
    word.split(['{', ',', '}'])
        .any(|choice| choice.trim_end_matches(|letter: char| letter.is_ascii_digit()) == name)
}
