//! Downloads of a small catalogue from a loopback server.

use std::fs;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::catalogue::{DataSet, File, Package, find};
use super::get;
use super::mirror::Mirror;
use crate::error::Result;

#[path = "../../../cli/tests/command/server.rs"]
mod server;
use server::Server;

/// The test vectors of FIPS 180-2.
const LONG: &[u8] = b"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
const fn abc(name: &'static str) -> File {
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    File { name, bytes: 3, sha256 }
}
const SECOND: File = File {
    name: "second",
    bytes: 56,
    sha256: "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1",
};
const SET: DataSet = DataSet {
    name: "small",
    folder: "small",
    homes: &[],
    packages: &[Package::Gzip(abc("single")), Package::Tar("both.tar.gz", &[abc("first"), SECOND])],
};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn archive(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, path, *content).unwrap();
    }
    gzip(&builder.into_inner().unwrap())
}

fn serve(entries: &[(&str, &[u8])]) -> Server {
    Server::start(vec![("single.gz", gzip(b"abc")), ("both.tar.gz", archive(entries))])
}

fn get_from(server: &Server, folder: &Path) -> Result<usize> {
    get(&SET, &[server.address.parse().unwrap()], folder, &())
}

fn contents(folder: &Path) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn only_what_is_missing_or_wrong_is_downloaded() {
    let server = serve(&[("in/readme", b"hello"), ("in/second", LONG), ("in/first", b"abc")]);
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert_eq!(get_from(&server, folder).unwrap(), 3);
    assert_eq!(contents(folder), [b"abc", LONG, b"abc"]);
    assert_eq!(server.take_requests(), ["single.gz", "both.tar.gz"]);

    fs::remove_file(folder.join("single")).unwrap();
    fs::write(folder.join("single.gz"), gzip(b"abc")).unwrap();
    assert_eq!(get_from(&server, folder).unwrap(), 0);
    assert!(server.take_requests().is_empty());

    fs::write(folder.join("first"), "abd").unwrap();
    assert_eq!(get_from(&server, folder).unwrap(), 1);
    assert_eq!(server.take_requests(), ["both.tar.gz"]);
    assert_eq!(fs::read(folder.join("first")).unwrap(), b"abc");
}

#[test]
fn a_plain_package_is_kept_as_it_is_served() {
    const PLAIN: DataSet = DataSet { packages: &[Package::Plain(abc("kept.gz"))], ..SET };
    let (server, folder) =
        (Server::start(vec![("kept.gz", b"abc".into())]), tempfile::tempdir().unwrap());
    let get = || get(&PLAIN, &[server.address.parse().unwrap()], folder.path(), &()).unwrap();
    assert_eq!((get(), get()), (1, 0));
    assert_eq!(fs::read(folder.path().join("kept.gz")).unwrap(), b"abc");
}

#[test]
fn a_bad_entry_is_named_and_not_written() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("first", b"abd", "first: this is the wrong file: its SHA-256 is a52d159f"),
        ("first", b"ab", "first: the file is cut short: it has 2 of 3 bytes"),
        ("first", b"abcd", "first: this is the wrong file: it has more than 3 bytes"),
        ("other", b"abc", "the archive lacks first"),
    ];
    for (name, content, complaint) in cases {
        let folder = tempfile::tempdir().unwrap();
        let error = get_from(&serve(&[("second", LONG), (name, content)]), folder.path());
        let error = error.unwrap_err().to_string();
        assert!(error.contains(&format!("both.tar.gz: {complaint}")), "{error}");
        assert_eq!(contents(folder.path()), [LONG, b"abc"]);
    }
}

#[test]
fn the_next_mirror_stands_in_for_one_that_fails() {
    let cut = gzip(b"abc")[..12].to_vec();
    let servers = [Server::start(vec![]), Server::start(vec![("single.gz", cut)]), serve(&[])];
    let mirrors = servers.each_ref().map(|server| server.address.parse().unwrap());
    const SINGLE: DataSet = DataSet { packages: &[Package::Gzip(abc("single"))], ..SET };
    let folder = tempfile::tempdir().unwrap();
    let fetch = |mirrors| get(&SINGLE, mirrors, folder.path(), &());

    let error = fetch(&mirrors[..2]).unwrap_err().to_string();
    assert!(error.contains("404") && error.contains("cut short"), "{error}");
    fetch(&mirrors).unwrap();
    assert_eq!(contents(folder.path()), [b"abc"]);
}

#[test]
fn every_home_is_a_web_address() {
    for name in ["mnist", "Fashion_MNIST", "CIFAR-10", "covtype"] {
        let homes = find(name).unwrap().homes;
        assert!(!homes.is_empty() && homes.iter().all(|home| home.parse::<Mirror>().is_ok()));
    }
}
