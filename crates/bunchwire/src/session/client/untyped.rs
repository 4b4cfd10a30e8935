//! The client by index and in words, for the C interface, whose classes have no Rust types.

use super::Client;
use crate::replication::{CallError, Request};
use crate::schema::ActorId;

#[doc(hidden)]
impl Client {
    /// As [`Client::call`]. The index must be within the actor's class, and `args` must be its words.
    pub fn call_words(
        &mut self,
        actor: ActorId,
        index: usize,
        (args, is_clamped): (Vec<u64>, bool),
    ) -> Result<(), CallError> {
        self.replica.send_call(actor, self.link.channels(), |rpcs| {
            Ok(Request { index, info: &rpcs[index], args, is_clamped })
        })
    }
}
