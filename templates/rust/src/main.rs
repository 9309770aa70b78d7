//! The {{name}} hook. run.sh builds this, and runs it with --tool, --cmd or, for events, no flag.

mod json;

use json::field;
use std::{env, io};

const _: Option<&str> = option_env!("SOURCE_SUM"); // See run.sh.

fn greet(name: &str) -> String {
    format!("Hello, {}!", if name.is_empty() { "world" } else { name })
}

fn on_event(payload: &str) -> String {
    let event = field(payload, "event").unwrap_or_default();
    let subject = field(payload, "toolName").or_else(|| field(payload, "name"));
    let subject = subject.unwrap_or_default();
    // To block a call, answer with a decision:
    // if event == "pre_tool" && subject == "bash" {
    //     return r#"{"decision": "deny", "reason": "No shell in this project."}"#.into();
    // }
    format!("saw {event} {subject}") // Plain text goes to the journal.
}

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    let input = io::read_to_string(io::stdin())?;
    let output = match args.first().map(String::as_str) {
        // This runs in the hook's folder. For a typed path: Path::new(&env::var("SUPERAGENT_CWD")?).join(word)
        Some("--cmd") => greet(&args[1..].join(" ")),
        // With no flag it follows its input, so `/ih dev` can try the tool or an event.
        role if role != Some("--tool") && field(&input, "event").is_some() => on_event(&input),
        _ => greet(&field(&input, "name").unwrap_or_default()),
    };
    println!("{output}");
    Ok(())
}
