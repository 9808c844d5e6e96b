//! Serves the scripted model on a loopback port of its own, until it is stopped.

use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("Listening on http://{}", listener.local_addr()?);
    tapwright_testkit::model::serve(listener).await
}
