//! The private `oak serve`, on loopback.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use mergeproof_core::{Error, Result};
use mergeproof_host::interrupt::lock;
use mergeproof_host::process::{Child, Stopped, tail};
use reqwest::blocking::Client;
use reqwest::{Method, StatusCode};

use super::cli::{Program, START_LIMIT};

/// Ends the server when its stdin closes, so that it cannot outlive even a killed harness.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@""#;
/// Another process may take a free port before Oak binds it.
const PORTS_TRIED: usize = 5;

pub(super) struct Server {
    process: Mutex<Child>,
    jammed: AtomicBool,
    pub url: String,
    pub http: Client,
    /// Holds a folder for each owner.
    pub data: PathBuf,
    pub routes: Routes,
}

/// Which of the routes that not every release has are served.
#[derive(Clone, Copy, Default)]
pub(super) struct Routes {
    pub raw: bool,
    pub commit_info: bool,
    pub merge: bool,
    pub sync: bool,
}

impl Server {
    pub fn start(program: &Program) -> Result<Self> {
        let data = program.folder().join("server");
        let mut attempts = std::iter::repeat_with(|| listen(program, &data)).take(PORTS_TRIED);
        let first = attempts.next().expect("at least one port is tried");
        let (process, url) = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
        mergeproof_host::http::install_tls_provider();
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(START_LIMIT);
        let mut server = Self {
            process: Mutex::new(process),
            jammed: AtomicBool::new(false),
            url,
            http: http.redirect(reqwest::redirect::Policy::none()).build().map_err(failed)?,
            data,
            routes: Routes::default(),
        };
        server.routes = Routes {
            raw: server.serves("raw/0/file")?,
            commit_info: server.serves("commits/info")?,
            merge: server.serves("branches/name/merge")?,
            sync: server.serves("branches/name/sync")?,
        };
        Ok(server)
    }

    /// A route that exists refuses a method that it lacks; any other is not found.
    fn serves(&self, route: &str) -> Result<bool> {
        let probe = self.http.request(Method::TRACE, format!("{}/api/no/repo/{route}", self.url));
        Ok(probe.send().map_err(failed)?.status() == StatusCode::METHOD_NOT_ALLOWED)
    }

    pub fn is_usable(&self) -> bool {
        !self.jammed.load(Ordering::Relaxed) && !lock(&self.process).has_exited()
    }

    /// Has the next case start another server.
    pub fn give_up(&self) {
        self.jammed.store(true, Ordering::Relaxed);
    }
}

fn listen(program: &Program, data: &Path) -> Result<(Child, String)> {
    // Not every release reports the port that `--port 0` gave it.
    let free = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|probe| probe.local_addr());
    let address = free.map_err(failed)?;
    let url = format!("http://{address}");
    let mut command = program.command(Path::new("/bin/sh"), &url);
    command.args(["-c", TETHER, "sh"]).arg(&program.bin).args(["serve", "--dir"]).arg(data);
    command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
    let started = Child::spawn(&mut command).map_err(Stopped::from).and_then(await_listening);
    Ok((started.map_err(failed)?, url))
}

fn await_listening(mut child: Child) -> Result<Child, Stopped> {
    while let Some(line) = child.exchange(b"", START_LIMIT)? {
        if line.contains_str("listening on") {
            return Ok(child);
        }
    }
    let said = tail(&child.finish(b"", START_LIMIT)?.stderr);
    Err(std::io::Error::other(format!("ended before it listened: {said}")).into())
}

pub(super) fn failed(cause: impl ToString) -> Error {
    Error::Program { program: "oak serve".into(), cause: cause.to_string() }
}
