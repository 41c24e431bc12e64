//! What is wrong with a well-formed scenario, short of building it.

use std::collections::BTreeSet;

use mergeproof_core::path;
use mergeproof_engines::Script;
use mergeproof_host::oracle::GitVersion;

use super::format::Problem;
use super::{MergeSpec, ResultSpec, Scenario};

impl Scenario {
    pub(super) fn check(&self) -> Result<(), Problem> {
        check_name(self.id.as_deref()).map_err(|cause| Problem::at("id", cause))?;
        if self.merges.is_empty() {
            return Err(Problem::at("merge", "a scenario needs a [[merge]]".into()));
        }
        let commits: BTreeSet<&str> = self.commits.iter().map(|commit| &*commit.id).collect();
        let mut names = BTreeSet::new();
        for (index, merge) in self.merges.iter().enumerate() {
            let checked = if names.insert(&merge.name) {
                check_merge(merge, &commits)
            } else {
                Err(Problem::at("sides", "give each merge its own `name`".into()))
            };
            checked.map_err(|problem| problem.inside("merge", index))?;
        }
        Ok(())
    }
}

/// Ids are listed one to a line.
fn check_name(name: Option<&str>) -> Result<(), String> {
    match name.filter(|name| name.is_empty() || name.contains(char::is_control)) {
        Some(name) => Err(format!("{name:?} is empty or holds a control character")),
        None => Ok(()),
    }
}

fn check_merge(merge: &MergeSpec, commits: &BTreeSet<&str>) -> Result<(), Problem> {
    check_name(merge.name.as_deref()).map_err(|cause| Problem::at("name", cause))?;
    merge.options().map_err(|cause| Problem::at("config", cause))?;
    if merge.in_checkout().is_some() && merge.script.is_some() {
        return Err(Problem::at(
            "script",
            "a `script` takes no `operation` and no `worktree`".into(),
        ));
    }
    let sides = merge.sides.iter().map(|side| ("sides", side.as_str()));
    let scripted = merge.script.iter().flat_map(Script::commits).map(|id| ("script", id));
    if let Some((key, id)) = sides.chain(scripted).find(|(_, id)| !commits.contains(id)) {
        return Err(Problem::at(key, format!("no commit has the id `{id}`")));
    }
    for (index, git) in merge.git.iter().enumerate() {
        if git.refused.is_some() && merge.in_checkout().is_none() {
            let cause = "`refused` needs an `operation` or a `worktree`".into();
            return Err(Problem { place: vec![("git", index)], cause });
        }
        let checked = check_releases(git).and_then(|()| check_statements(git));
        checked.map_err(|cause| Problem { place: vec![("git", index)], cause })?;
    }
    let Some(expect) = &merge.expect else { return Ok(()) };
    if expect.since.is_some()
        || expect.before.is_some()
        || expect.may_abort.or(expect.refused).is_some()
    {
        let cause = "`since`, `before`, `may_abort` and `refused` belong in [[merge.git]]";
        return Err(Problem::at("expect", cause.into()));
    }
    check_statements(expect).map_err(|cause| Problem::at("expect", cause))
}

fn check_releases(git: &ResultSpec) -> Result<(), String> {
    let release = |text: &String| {
        // A patch number would be ignored.
        let parsed = GitVersion::parse(text).filter(|_| text.matches('.').count() == 1);
        parsed.ok_or_else(|| format!("`{text}` is not a Git version such as 2.47"))
    };
    let [since, before] = [&git.since, &git.before].map(|it| it.as_ref().map(release).transpose());
    match since?.zip(before?) {
        Some((since, before)) if since >= before => Err("`since` must precede `before`".into()),
        _ => Ok(()),
    }
}

/// Refuses statements that every result would break, or that none could.
fn check_statements(spec: &ResultSpec) -> Result<(), String> {
    if spec.clean.zip(spec.conflicts.as_ref()).is_some_and(|(clean, at)| clean != at.is_empty()) {
        return Err("`clean` contradicts `conflicts`".into());
    }
    if spec.refused == Some(true) && spec.clean == Some(true) {
        return Err("`clean` contradicts `refused`".into());
    }
    let lists = [&spec.conflicts, &spec.paths, &spec.present, &spec.absent, &spec.executable];
    let listed = lists.into_iter().flatten().flatten().map(|path| &path.0[..]);
    let pieces = [&spec.contains, &spec.lacks].into_iter().flatten().flat_map(|it| it.keys());
    let keys = spec.content.iter().flat_map(|it| it.keys()).chain(pieces);
    match listed.chain(keys.map(String::as_bytes)).find(|at| !path::is_legal(at)) {
        Some(illegal) => Err(format!("`{}` is not a path in a tree", path::display(illegal))),
        None => Ok(()),
    }
}
