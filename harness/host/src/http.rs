//! What an HTTP client needs before it can be built.

/// `reqwest` builds no client without one, even for plain HTTP.
pub fn install_tls_provider() {
    // This fails only if a provider is installed already, and that one will do.
    #[allow(deprecated, reason = "we fetch public files, so post-quantum secrecy adds nothing")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
