//! What follows `driver:`.

use std::path::Path;

use mergeproof_host::process::program_of;
use mergeproof_host::shell_word;

pub struct Spec {
    /// The files that it takes, as shell patterns for their paths.
    pub patterns: Vec<String>,
    pub command: String,
    pub program: String,
}

impl Spec {
    /// The error goes on a sentence about the text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut patterns, mut command) = (Vec::new(), text.trim_start());
        while command.starts_with('*') {
            let (pattern, rest) = command.split_once(' ').unwrap_or((command, ""));
            if !pattern.chars().all(|c| c.is_ascii_alphanumeric() || "*?._-".contains(c)) {
                return Err("has a pattern with more than letters, digits and `*?._-`".into());
            }
            patterns.push(pattern.to_owned());
            command = rest.trim_start();
        }
        patterns.extend(patterns.is_empty().then(|| "*".to_owned()));
        let command = with_absolute_files(command);
        // Git would take a driver that cannot run for one that conflicts.
        let program = program_of(&command)?;
        if !command.contains("%A") {
            return Err("lacks %A, the file that takes the result".into());
        }
        Ok(Self { patterns, command, program })
    }
}

/// The command runs in a directory of ours, where `./merge.sh` or `merge.py` would not be found.
pub fn with_absolute_files(command: &str) -> String {
    let words = command.split(' ').map(|word| {
        let file = Path::new(word);
        let is_users = word.contains(['/', '.']) && file.is_relative() && file.is_file();
        match std::path::absolute(file) {
            Ok(absolute) if is_users => shell_word(&absolute.to_string_lossy().replace('%', "%%")),
            _ => word.to_owned(),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}
