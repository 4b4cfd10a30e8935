//! A WebSocket that behaves like UDP: a message is a datagram, and what does not fit is lost.

use std::cell::RefCell;
use std::rc::Rc;

use web_sys::js_sys::{ArrayBuffer, Uint8Array};
use web_sys::wasm_bindgen::closure::Closure;
use web_sys::wasm_bindgen::{JsCast, JsValue};
use web_sys::{BinaryType, MessageEvent, WebSocket};

use crate::limits::{PACKET_WINDOW, WEBSOCKET_MESSAGE_BYTES, WEBSOCKET_QUEUE};

pub(super) struct PageSocket {
    inner: WebSocket,
    arrived: Rc<RefCell<Vec<Vec<u8>>>>,
    _on_message: Closure<dyn FnMut(MessageEvent)>,
}

impl PageSocket {
    pub fn open(address: &str) -> Result<Self, JsValue> {
        let (inner, arrived) = (WebSocket::new(address)?, Rc::new(RefCell::new(Vec::new())));
        let queue = arrived.clone();
        let on_message = Closure::new(move |message: MessageEvent| {
            let Ok(buffer) = message.data().dyn_into::<ArrayBuffer>() else { return };
            let (datagram, mut queue) = (Uint8Array::new(&buffer), queue.borrow_mut());
            // A window of packets is all that a server sends to a page that has stalled.
            if queue.len() < 2 * PACKET_WINDOW
                && datagram.length() as usize <= WEBSOCKET_MESSAGE_BYTES
            {
                queue.push(datagram.to_vec());
            }
        });
        inner.set_binary_type(BinaryType::Arraybuffer);
        inner.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        Ok(Self { inner, arrived, _on_message: on_message })
    }

    pub fn take_arrived(&self) -> Vec<Vec<u8>> {
        self.arrived.take()
    }

    pub fn is_closed(&self) -> bool {
        self.inner.ready_state() == WebSocket::CLOSED
    }

    pub fn send(&self, datagram: &[u8]) {
        let waiting = self.inner.buffered_amount() as usize / WEBSOCKET_MESSAGE_BYTES;
        if self.inner.ready_state() == WebSocket::OPEN && waiting < WEBSOCKET_QUEUE {
            _ = self.inner.send_with_u8_array(datagram);
        }
    }
}

impl Drop for PageSocket {
    fn drop(&mut self) {
        self.inner.set_onmessage(None);
        _ = self.inner.close();
    }
}
