//! The engines whose adapters are built in, as `NAME`, `NAME@VERSION` and `NAME:PATH`.

use std::path::Path;
use std::sync::Arc;

use mergeproof_core::{Error, IoContext, Result};
use mergeproof_engines::{Engine, EngineTable, Exec};
use mergeproof_host::releases::{MissingRelease, Releases, run_installer};

pub struct Shipped {
    pub releases: Releases,
    /// Takes the adapter's source as its next argument, so that a script can hold all of it.
    runtime: &'static [&'static str],
    adapter: &'static str,
    /// The variable that leads the adapter to a folder with the engine.
    variable: &'static str,
    /// Where that folder is in an installed release.
    inside: &'static str,
    needs: &'static str,
}

pub const SHIPPED: [Shipped; 2] = [
    Shipped {
        releases: Releases { name: "dulwich", example: "1.2.22", product: "lib", install: dulwich },
        // Nothing is imported from the current directory.
        runtime: &["PYTHONSAFEPATH=1", "python3", "-c"],
        adapter: include_str!("../../adapters/dulwich_adapter.py"),
        variable: "PYTHONPATH",
        inside: "",
        needs: "Python 3, and `pip install 'dulwich[merge]'`",
    },
    Shipped {
        releases: Releases {
            name: "isomorphic-git",
            example: "1.47.2",
            product: "node_modules",
            install: isomorphic_git,
        },
        runtime: &["node", "--input-type=module", "--eval"],
        adapter: include_str!("../../adapters/isomorphic-git/adapter.mjs"),
        variable: "ISOMORPHIC_GIT",
        inside: "isomorphic-git",
        needs: "Node.js, and `npm install isomorphic-git` in this directory",
    },
];

pub fn add_to(table: &mut EngineTable, missing: MissingRelease) {
    for engine in &SHIPPED {
        let name = engine.releases.name;
        table.add(name, move |_, _| engine.open(name, None));
        table.add(&format!("{name}@VERSION"), move |version, _| {
            let folder = engine.releases.find(version, missing)?.join(engine.inside);
            engine.open(&format!("{name}@{version}"), Some(&folder))
        });
        table.add(&format!("{name}:PATH"), move |path, _| {
            let folder = Path::new(path).canonicalize().at(path)?;
            engine.open(&format!("{name}:{path}"), Some(&folder))
        });
    }
}

impl Shipped {
    fn open(&self, spec: &str, folder: Option<&Path>) -> Result<Arc<dyn Engine>> {
        let setting = folder.map(|it| format!("{}={}", self.variable, it.display()));
        let rest = self.runtime.iter().chain([&self.adapter]).map(|it| (*it).to_owned());
        let words = ["env".to_owned()].into_iter().chain(setting).chain(rest);
        let adapter = Exec::start(words.collect(), spec).map_err(|why| {
            let cause = why.lines().rfind(|it| it.contains("Error")).or(why.lines().last());
            let cause = cause.unwrap_or_default().trim();
            Error::Refused(format!("`{spec}` does not start ({cause}). It needs {}", self.needs))
        })?;
        Ok(Arc::new(adapter))
    }
}

fn dulwich(version: &str, root: &Path) -> Result<()> {
    let package = format!("dulwich[merge]=={version}");
    install("python3", &["-m", "pip", "install", &package, "--target"], &root.join("lib"))
}

fn isomorphic_git(version: &str, root: &Path) -> Result<()> {
    let package = format!("isomorphic-git@{version}");
    install(
        "npm",
        &["install", "--ignore-scripts", "--no-audit", "--no-fund", &package, "--prefix"],
        root,
    )
}

fn install(program: &str, arguments: &[&str], folder: &Path) -> Result<()> {
    let cause = "could not install that release; its output is above".into();
    let is_done = run_installer(program, |it| it.args(arguments).arg(folder))?;
    is_done.then_some(()).ok_or(Error::Program { program: program.into(), cause })
}
