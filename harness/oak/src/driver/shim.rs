//! A proxy between one case's clients and the server. It holds no merge logic: it answers two
//! read routes from the server's own data, reports an earlier commit as main's head, and holds
//! a request back.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};

use mergeproof_core::Result;
use mergeproof_host::interrupt::lock;
use percent_encoding::percent_decode_str;
use reqwest::StatusCode;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use super::remote;
use super::remote::{Listing, MAIN, REPOSITORY, Remote};
use super::server::failed;

type Answer = (StatusCode, Vec<u8>);

pub(super) struct Shim {
    pub url: String,
    listener: Arc<tiny_http::Server>,
    proxy: Arc<Proxy>,
}

/// A request that is being held. Dropping this lets it through.
pub(super) struct Held {
    _release: Sender<()>,
}

struct Proxy {
    remote: Remote,
    staged_head: Mutex<Option<String>>,
    trap: Mutex<Option<Trap>>,
    // A server that lacks the read routes cannot merge either, so its main never moves.
    main: Mutex<Option<Arc<Main>>>,
}

struct Trap {
    route: &'static str,
    caught: Sender<Option<Held>>,
}

struct Main {
    listing: Listing,
    /// The blob at each path, for the commits asked about so far.
    blobs: Mutex<HashMap<String, HashMap<String, String>>>,
}

impl Shim {
    pub fn start(remote: Remote) -> Result<Self> {
        let socket = bind().map_err(failed)?;
        let url = format!("http://{}", socket.local_addr().map_err(failed)?);
        let listener = Arc::new(tiny_http::Server::from_listener(socket, None).map_err(failed)?);
        let (staged_head, trap, main) = Default::default();
        let proxy = Arc::new(Proxy { remote, staged_head, trap, main });
        let (incoming, shared) = (listener.clone(), proxy.clone());
        std::thread::spawn(move || {
            for request in incoming.incoming_requests() {
                Proxy::admit(&shared, request);
            }
        });
        Ok(Self { url, listener, proxy })
    }

    /// Reports `head` as main's head from now on; `None` reports the real one.
    pub fn stage(&self, head: Option<String>) {
        *lock(&self.proxy.staged_head) = head;
    }

    /// Holds the next POST whose path ends with `route`, and hands it to `caught`.
    pub fn hold_next(&self, route: &'static str, caught: Sender<Option<Held>>) {
        *lock(&self.proxy.trap) = Some(Trap { route, caught });
    }
}

impl Drop for Shim {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

/// Accepted sockets inherit `TCP_NODELAY`, without which each long reply stalls for 40 ms.
fn bind() -> std::io::Result<TcpListener> {
    let socket = TcpStream::from(OwnedFd::from(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?));
    socket.set_nodelay(true)?;
    Ok(OwnedFd::from(socket).into())
}

impl Proxy {
    fn admit(proxy: &Arc<Self>, request: Request) {
        let is_post = *request.method() == tiny_http::Method::Post;
        let trap =
            lock(&proxy.trap).take_if(|trap| is_post && path(&request).ends_with(trap.route));
        let Some(trap) = trap else {
            return proxy.respond(request);
        };
        let (_release, released) = channel();
        let proxy = proxy.clone();
        std::thread::spawn(move || {
            let _ = trap.caught.send(Some(Held { _release }));
            let _ = released.recv();
            proxy.respond(request);
        });
    }

    fn respond(&self, mut request: Request) {
        let (status, body) = self.answer(&mut request).unwrap_or_else(|error| {
            (StatusCode::BAD_GATEWAY, format!("mergeproof shim: {error}").into_bytes())
        });
        // A client that has gone is reported by whoever ran it.
        let _ = request.respond(Response::from_data(body).with_status_code(status.as_u16()));
    }

    fn answer(&self, request: &mut Request) -> Result<Answer> {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).map_err(failed)?;
        let routes = self.remote.server.routes;
        let prefix = format!("/api/{}/{REPOSITORY}", self.remote.owner);
        let route = path(request).strip_prefix(&prefix);
        if let Some(file) = route.and_then(|route| route.strip_prefix("/raw/"))
            && !routes.raw
        {
            return self.raw_file(file);
        }
        match route {
            Some("/commits/info") if !routes.commit_info => self.commit_info(&body),
            Some("" | "/branches/main") => Ok(self.staged(self.forward(request, body)?)),
            _ => self.forward(request, body),
        }
    }

    fn forward(&self, request: &Request, body: Vec<u8>) -> Result<Answer> {
        let server = &self.remote.server;
        let method = request.method().as_str().parse().map_err(failed)?;
        let mut onward = server.http.request(method, format!("{}{}", server.url, request.url()));
        // The body is decoded by now, and the reply must come in a form that we can edit.
        let ours = ["transfer-encoding", "content-length", "accept-encoding", "connection"];
        let is_ours = |header: &&Header| ours.iter().any(|name| header.field.equiv(name));
        for header in request.headers().iter().filter(|header| !is_ours(header)) {
            onward = onward.header(header.field.as_str().as_str(), header.value.as_str());
        }
        remote::send(onward.body(body))
    }

    fn staged(&self, (status, body): Answer) -> Answer {
        match (&*lock(&self.staged_head), serde_json::from_slice(&body)) {
            (Some(head), Ok(Value::Object(mut fields))) if status.is_success() => {
                fields.insert("head".into(), head.as_str().into());
                (status, Value::Object(fields).to_string().into_bytes())
            }
            _ => (status, body),
        }
    }

    fn commit_info(&self, body: &[u8]) -> Result<Answer> {
        let asked: Value = serde_json::from_slice(body).map_err(failed)?;
        let listing = &self.main()?.listing;
        let (mut commits, mut trees) = (Vec::new(), Vec::new());
        for hash in asked["hashes"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            if let Some(commit) = listing.commit(hash) {
                commits.push(commit);
                trees.extend(listing.trees(hash)?);
            }
        }
        let reply = json!({ "commits": commits, "trees": trees });
        Ok((StatusCode::OK, reply.to_string().into_bytes()))
    }

    /// `file` is `COMMIT/PATH`.
    fn raw_file(&self, file: &str) -> Result<Answer> {
        let (commit, path) = file.split_once('/').unwrap_or_default();
        let path = percent_decode_str(path).decode_utf8_lossy();
        let main = self.main()?;
        let mut blobs = lock(&main.blobs);
        if !blobs.contains_key(commit) {
            let files = main.listing.files(commit)?.into_iter();
            blobs.insert(commit.into(), files.map(|file| (file.path, file.blob.into())).collect());
        }
        let Some(blob) = blobs[commit].get(&*path) else {
            let refusal = json!({ "error": format!("'{path}' not found at {commit}") });
            return Ok((StatusCode::NOT_FOUND, refusal.to_string().into_bytes()));
        };
        Ok((StatusCode::OK, self.remote.contents(&main.listing, &[blob])?.concat()))
    }

    fn main(&self) -> Result<Arc<Main>> {
        let mut cached = lock(&self.main);
        if let Some(main) = &*cached {
            return Ok(main.clone());
        }
        let listing = self.remote.history(MAIN)?;
        Ok(cached.insert(Arc::new(Main { listing, blobs: Mutex::default() })).clone())
    }
}

fn path(request: &Request) -> &str {
    request.url().split('?').next().unwrap_or_default()
}
