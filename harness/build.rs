//! Tells Cargo what the crate embeds.

fn main() {
    // The catalog is embedded, and cargo cannot see through the macro that does it.
    println!("cargo::rerun-if-changed=scenarios");
}
