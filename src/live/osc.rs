//! Open Sound Control: `/NAME value...` sets a control.

use std::net::{SocketAddr, UdpSocket};

use rosc::{OscMessage, OscPacket, OscType};

use super::background::catch_panic;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::base::rgb::Rgb;
use crate::base::stack_sizes;
use crate::inputs::control::{Control, ControlKind};

/// Maximum UDP datagram size in bytes.
const MAX_PACKET_BYTES: usize = 1 << 16;

/// One OSC message, with its arguments converted to the types that controls accept.
#[derive(Debug)]
pub struct OscSetting {
    name: String,
    numbers: Vec<f32>,
    text: Option<String>,
}

/// Listens on `address` until the process exits. `deliver` runs on another thread.
pub fn spawn_listener(
    address: SocketAddr,
    deliver: impl Fn(Result<OscSetting>) + Send + 'static,
) -> Result<()> {
    let failed = |error| Diagnostic::error(format!("cannot listen for OSC on {address}: {error}"));
    let socket = UdpSocket::bind(address).map_err(failed)?;
    let run = move || {
        let mut packet = vec![0; MAX_PACKET_BYTES];
        loop {
            match socket.recv(&mut packet) {
                Ok(length) => {
                    match catch_panic("decoding an OSC packet", || Ok(decode_packet(&packet[..length]))) {
                        Ok(settings) => settings.into_iter().for_each(&deliver),
                        Err(error) => deliver(Err(error)),
                    }
                }
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                Err(error) => {
                    return deliver(Err(Diagnostic::error(format!(
                        "the OSC listener failed to receive a packet: {error}"
                    ))));
                }
            }
        }
    };
    std::thread::Builder::new().stack_size(stack_sizes::OSC_DECODER).spawn(run).map_err(failed)?;
    Ok(())
}

/// Decodes a packet. The messages of a bundle apply immediately, and its time tag is ignored.
fn decode_packet(bytes: &[u8]) -> Vec<Result<OscSetting>> {
    let Ok((_, packet)) = rosc::decoder::decode_udp(bytes) else {
        return vec![Err(Diagnostic::error(format!("OSC: cannot decode a packet of {} bytes", bytes.len())))];
    };
    let mut settings = Vec::new();
    let mut pending = vec![packet];
    while let Some(packet) = pending.pop() {
        match packet {
            OscPacket::Bundle(bundle) => pending.extend(bundle.content.into_iter().rev()),
            OscPacket::Message(message) => settings.push(OscSetting::new(message)),
        }
    }
    settings
}

impl OscSetting {
    fn new(message: OscMessage) -> Result<Self> {
        let name: String = message.addr.chars().skip(1).take(100).collect();
        let mut setting = Self { name, numbers: Vec::new(), text: None };
        for argument in message.args {
            match argument {
                OscType::Float(number) => setting.numbers.push(number),
                OscType::Double(number) => setting.numbers.push(number as f32),
                OscType::Int(number) => setting.numbers.push(number as f32),
                OscType::Long(number) => setting.numbers.push(number as f32),
                OscType::Bool(is_on) => setting.numbers.push(is_on.into()),
                OscType::Color(color) => {
                    setting.numbers.extend(Rgb::from_bytes([color.red, color.green, color.blue]).0)
                }
                OscType::String(text) => setting.text = Some(text.chars().take(100).collect()),
                OscType::Blob(_)
                | OscType::Time(_)
                | OscType::Char(_)
                | OscType::Midi(_)
                | OscType::Array(_)
                | OscType::Nil
                | OscType::Inf => {
                    return Err(setting.create_error(
                        "has an unsupported argument type: expected a number, bool, color or string",
                    ));
                }
            }
        }
        if !setting.numbers.iter().all(|number| number.is_finite()) {
            return Err(setting.create_error("has a NaN or infinite argument: expected finite numbers"));
        }
        Ok(setting)
    }

    fn create_error(&self, cause: &str) -> Diagnostic {
        Diagnostic::error(format!("OSC: /{} {cause}", self.name))
    }

    pub fn find_control<'a>(&self, controls: &'a [Control]) -> Result<&'a Control> {
        let names = controls.iter().map(|control| control.name.as_str());
        let missing = || self.create_error("is not a control").suggest(&self.name, names);
        controls.iter().find(|control| control.name == self.name).ok_or_else(missing)
    }

    /// Converts the arguments to a value for `control`. Numbers outside its range are clamped.
    pub fn to_control_value(&self, control: &Control) -> Result<[f32; 3]> {
        if let Some(text) = &self.text {
            return control.parse(text);
        }
        match (&control.kind, self.numbers.as_slice()) {
            (&ControlKind::Slider { min, max, step }, &[number]) => {
                let snapped = step.map_or(number, |step| min + ((number - min) / step).round() * step);
                Ok([snapped.clamp(min, max), 0.0, 0.0])
            }
            (ControlKind::Select { options }, &[index]) => {
                Ok([index.round().clamp(0.0, (options.len() - 1) as f32), 0.0, 0.0])
            }
            (ControlKind::Color, &[red, green, blue] | &[red, green, blue, _]) => {
                Ok([red, green, blue].map(|channel| channel.clamp(0.0, 1.0)))
            }
            (ControlKind::Slider { .. } | ControlKind::Select { .. }, _) => {
                Err(self.create_error(&format!("expects 1 numeric argument, got {}", self.numbers.len())))
            }
            (ControlKind::Color, _) => Err(self
                .create_error(&format!("expects 3 numeric arguments in 0..=1, got {}", self.numbers.len()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode_value(kind: ControlKind, packet: &[u8]) -> Option<[f32; 3]> {
        let controls = [Control { name: "a".into(), kind, default: [0.0; 3], default_span: None }];
        let setting = decode_packet(packet).pop()?.ok()?;
        setting.to_control_value(setting.find_control(&controls).ok()?).ok()
    }

    /// The packet bytes follow the OSC 1.0 specification, and are independent of the crate that decodes them.
    #[test]
    fn decodes_values_for_each_control_kind() {
        let slider = || ControlKind::Slider { min: 0.0, max: 4.0, step: None };
        let select = || ControlKind::Select { options: vec!["x".into(), "y".into()] };
        assert_eq!(decode_value(slider(), b"/a\0\0,f\0\0\x3f\0\0\0"), Some([0.5, 0.0, 0.0]));
        assert_eq!(decode_value(slider(), b"/a\0\0,i\0\0\0\0\0\x09"), Some([4.0, 0.0, 0.0]));
        assert_eq!(decode_value(select(), b"/a\0\0,s\0\0y\0\0\0"), Some([1.0, 0.0, 0.0]));
        assert_eq!(decode_value(ControlKind::Color, b"/a\0\0,r\0\0\xff\0\xff\xff"), Some([1.0, 0.0, 1.0]));
        let bundle = b"#bundle\0\0\0\0\0\0\0\0\x01\0\0\0\x08/a\0\0,T\0\0\0\0\0\x08/a\0\0,F\0\0";
        assert_eq!(decode_value(select(), bundle), Some([0.0; 3]));
        for invalid in
            [&b"/a\0\0,f\0\0\x7f\xc0\0\0"[..], b"/b\0\0,T\0\0", b"/a\0\0,\0\0\0", b"/a\0\0,f\0\0\x3f", b""]
        {
            assert_eq!(decode_value(slider(), invalid), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn decoded_values_are_always_in_range(tags in "[fdihTsbrc\\[\\]]{0,3}", data: Vec<u8>) {
            let packet = [b"/a\0\0,", tags.as_bytes(), &[0; 4][..4 - (tags.len() + 1) % 4], &data].concat();
            let slider = ControlKind::Slider { min: 1.0, max: 2.0, step: Some(0.25) };
            prop_assert!(decode_value(slider, &packet).is_none_or(|[number, ..]| (1.0..=2.0).contains(&number)));
        }
    }
}
