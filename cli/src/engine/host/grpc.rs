//! The little of gRPC and protobuf that the host needs. It passes most messages on unread.

use std::{future, iter};

use anyhow::{Result, ensure};
use http_body_util::{BodyExt, Empty, Full, combinators::BoxBody};
use hyper::{
    HeaderMap, Request, Response,
    body::{Bytes, Incoming},
    header::{CONTENT_TYPE, TE},
};

pub type Body = BoxBody<Bytes, hyper::Error>;

pub const UNIMPLEMENTED: u8 = 12;
/// What the engine gets from a provider that has ended.
pub const UNAVAILABLE: u8 = 14;

const STATUS: &str = "grpc-status";
const MEDIA_TYPE: &str = "application/grpc";
/// Before each message: a byte that says whether it is compressed, and four for its length.
const PREFIX: usize = 5;

/// A field that is a message, a map's entry or text.
pub struct Field<'a> {
    pub number: usize,
    pub value: &'a [u8],
    /// With its number and length.
    pub whole: &'a [u8],
}

/// A call of the method at `path` with an empty message.
pub fn request(path: &str) -> Request<Body> {
    request_with(path, &[])
}

pub fn request_with(path: &str, message: &[u8]) -> Request<Body> {
    let request = Request::post(format!("http://localhost{path}")).header(CONTENT_TYPE, MEDIA_TYPE);
    request.header(TE, "trailers").body(framed(message).boxed()).expect("the path is that of a method")
}

pub fn reply(message: &[u8]) -> Response<Body> {
    let trailers = HeaderMap::from_iter([(STATUS.parse().expect("it is a name"), 0.into())]);
    let body = framed(message).with_trailers(future::ready(Some(Ok(trailers)))).boxed();
    Response::builder().header(CONTENT_TYPE, MEDIA_TYPE).body(body).expect("the header is valid")
}

pub fn failure(status: u8) -> Response<Body> {
    let response = Response::builder().header(CONTENT_TYPE, MEDIA_TYPE).header(STATUS, u16::from(status));
    response.body(Empty::new().map_err(|never| match never {}).boxed()).expect("the headers are valid")
}

/// The one message of a response, or else the response itself, which then has a failure.
pub async fn message_of(response: Response<Incoming>) -> Result<Result<Bytes, Response<Body>>> {
    if response.headers().contains_key(STATUS) {
        return Ok(Err(response.map(BodyExt::boxed)));
    }
    let body = response.into_body().collect().await?;
    let is_whole = body.trailers().and_then(|trailers| trailers.get(STATUS)).is_some_and(|status| status == "0");
    let bytes = body.to_bytes();
    ensure!(is_whole && bytes.len() >= PREFIX && bytes[0] == 0, "the provider's answer is not one plain message");
    Ok(Ok(bytes.slice(PREFIX..)))
}

/// The fields of a message, as far as they are of the kind of [`Field`].
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Field<'_>> {
    iter::from_fn(move || {
        let mut rest = message;
        let key = prost::decode_length_delimiter(&mut rest).ok().filter(|key| key & 7 == 2)?;
        let length = prost::decode_length_delimiter(&mut rest).ok()?;
        let (value, rest) = rest.split_at_checked(length)?;
        let whole = &message[..message.len() - rest.len()];
        message = rest;
        Some(Field { number: key >> 3, value, whole })
    })
}

fn framed(message: &[u8]) -> impl hyper::body::Body<Data = Bytes, Error = hyper::Error> + use<> {
    let bytes = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
    Full::new(Bytes::from(bytes)).map_err(|never| match never {})
}
