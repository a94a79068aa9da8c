//! A web server on the loopback address, for the tests of downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;

pub struct Server {
    pub address: String,
    requests: Receiver<String>,
}

impl Server {
    /// Serves these files until the tests end.
    pub fn start(files: Vec<(&'static str, Vec<u8>)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/files/", listener.local_addr().unwrap());
        let (log, requests) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let name = head[0].split(' ').nth(1).unwrap().trim_start_matches("/files/");
                log.send(name.to_owned()).unwrap();
                let (status, body) = match files.iter().find(|(own, _)| *own == name) {
                    Some((_, body)) => ("200 OK", body.as_slice()),
                    None => ("404 Not Found", &[][..]),
                };
                let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
                stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
            }
        });
        Self { address, requests }
    }

    /// The names that were asked for since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}
