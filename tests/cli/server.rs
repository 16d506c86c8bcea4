//! A scripted HTTP server on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

use serde_json::Value;

#[derive(Clone)]
pub struct Request {
    /// The request line and headers, in lower case.
    pub head: String,
    pub body: Value,
    pub at: Instant,
    /// How many earlier requests had the same body.
    pub repeats: usize,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// Returns the bytes of a reply. `status` may go on with more header lines.
pub fn reply(status: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: \
         {}\r\n\r\n{body}",
        body.len()
    )
}

pub fn ok(body: impl ToString) -> String {
    reply("200 OK", body)
}

impl Server {
    pub fn start(
        answer: impl Fn(&Request) -> String + Send + Sync + 'static,
    ) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (requests, answer) =
            (Arc::new(Mutex::new(Vec::<Request>::new())), Arc::new(answer));
        let seen = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (seen, answer) = (seen.clone(), answer.clone());
                thread::spawn(move || {
                    let mut request = read(&stream);
                    let mut seen = seen.lock().unwrap();
                    request.repeats =
                        seen.iter().filter(|r| r.body == request.body).count();
                    seen.push(request.clone());
                    drop(seen);
                    // The client may have given up.
                    _ = stream.write_all(answer(&request).as_bytes());
                });
            }
        });
        Server { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let head = head.to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "))
        .unwrap_or("0");
    let body = serde_json::from_reader(reader.take(length.parse().unwrap()))
        .unwrap_or_default();
    Request { head, body, at: Instant::now(), repeats: 0 }
}
