//! Passes connections on to a loopback port, and delays each request as a network would.
//!
//! Usage: `delay PORT MILLISECONDS`. It prints the port that it listens on.

use std::{
    env,
    error::Error,
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    thread,
    time::Duration,
};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, port, delay] = &Vec::from_iter(env::args())[..] else { return Err("give a port and a delay".into()) };
    let (port, delay): (u16, _) = (port.parse()?, Duration::from_millis(delay.parse()?));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    println!("{}", listener.local_addr()?.port());
    for client in listener.incoming() {
        let (mut client, mut server) = (client?, TcpStream::connect((Ipv4Addr::LOCALHOST, port))?);
        let (mut answers, mut answered) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut answers, &mut answered).and_then(|_| answered.shutdown(Shutdown::Both)));
        thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while client.peek(&mut [0])? > 0 {
                thread::sleep(delay);
                let length = client.read(&mut bytes)?;
                server.write_all(&bytes[..length])?;
            }
            server.shutdown(Shutdown::Write)
        });
    }
    Ok(())
}
