//! A client for the PulseAudio protocol, which PipeWire also implements. It needs no system library.

use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, Command, CommandReply, ProtocolError};

use super::{AudioStream, SpeakerFeed};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::sound::{self, RATE, SILENCE, Stereo};

const SAMPLE_BYTES: u32 = 4;
const FORMAT: protocol::SampleSpec =
    protocol::SampleSpec { format: protocol::SampleFormat::S16Le, channels: 2, sample_rate: RATE };
/// The playback buffer length, which is also the latency of a pause.
const PLAYBACK_MILLISECONDS: u32 = 80;
/// Timeout for each server reply during stream setup.
const SETUP_TIMEOUT: Duration = Duration::from_secs(3);
/// The channel number of control messages.
const CONTROL_CHANNEL: u32 = u32::MAX;

const fn milliseconds_to_bytes(milliseconds: u32) -> u32 {
    RATE * milliseconds / 1000 * SAMPLE_BYTES
}

struct PulseConnection {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl PulseConnection {
    fn connect_to_server(device: &str) -> Result<Self> {
        let Some(path) = pulseaudio::socket_path_from_env() else {
            let error = Diagnostic::error(format!("cannot open {device}: PulseAudio socket not found"));
            return Err(error.help("start PipeWire with pipewire-pulse, or PulseAudio"));
        };
        let connect = || {
            let socket = UnixStream::connect(path)?;
            socket.set_read_timeout(Some(SETUP_TIMEOUT))?;
            let mut connection = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
            connection.authenticate_client()?;
            Ok(connection)
        };
        connect().map_err(|error| make_open_error(device, error))
    }

    fn authenticate_client(&mut self) -> Result<(), ProtocolError> {
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        // A server that trusts the socket still requires a cookie of the correct length.
        let cookie = cookie.unwrap_or_else(|| vec![0; 256]);
        let version = self.version;
        let parameters = protocol::AuthParams { version, supports_shm: false, supports_memfd: false, cookie };
        let reply: protocol::AuthReply = self.send_request(&Command::Auth(parameters))?;
        self.version = version.min(reply.version);
        let _: protocol::SetClientNameReply =
            self.send_request(&Command::SetClientName(make_properties()))?;
        Ok(())
    }

    fn send_command(&mut self, command: &Command) -> Result<(), ProtocolError> {
        protocol::write_command_message(self.socket.get_mut(), 0, command, self.version)
    }

    fn send_request<T: CommandReply>(&mut self, command: &Command) -> Result<T, ProtocolError> {
        self.send_command(command)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    /// Reads one complete message, so that an unknown message does not desynchronize the stream.
    fn receive_message(&mut self, message: &mut Vec<u8>) -> Result<protocol::Descriptor, ProtocolError> {
        let descriptor = protocol::read_descriptor(&mut self.socket)?;
        message.clear();
        self.socket.by_ref().take(descriptor.length.into()).read_to_end(message)?;
        Ok(descriptor)
    }

    /// Runs `serve` on a thread until the returned stream is dropped.
    fn spawn_stream(self, serve: impl FnOnce(Self) + Send + 'static) -> Result<AudioStream, ProtocolError> {
        let socket = self.socket.get_ref().try_clone()?;
        socket.set_read_timeout(None)?;
        std::thread::spawn(move || serve(self));
        Ok(AudioStream { close: Some(Box::new(move || drop(socket.shutdown(Shutdown::Both)))) })
    }

    /// Serves the server's requests for samples, querying the playback latency before each write.
    fn run_playback(
        &mut self,
        stream: &protocol::CreatePlaybackStreamReply,
        feed: &mut impl SpeakerFeed,
    ) -> Result<(), ProtocolError> {
        let channel = stream.channel;
        let mut requested_bytes = stream.requested_bytes;
        let mut query_time = None;
        let mut message = Vec::new();
        loop {
            if requested_bytes >= SAMPLE_BYTES && query_time.is_none() {
                query_time = Some(Instant::now());
                let now = std::time::SystemTime::now();
                self.send_command(&Command::GetPlaybackLatency(protocol::LatencyParams { channel, now }))?;
            }
            self.receive_message(&mut message)?;
            let mut rest = message.as_slice();
            match Command::read_tag_prefixed(&mut rest, self.version).map(|(_, command)| command) {
                Ok(Command::Request(request)) => requested_bytes += request.length,
                Ok(Command::Reply) => {
                    let latency: protocol::PlaybackLatency =
                        protocol::TagStructReader::new(&mut rest, self.version).read()?;
                    let queued =
                        (latency.write_offset - latency.read_offset).max(0) / i64::from(SAMPLE_BYTES);
                    let delay = Duration::from_micros(latency.sink_usec)
                        + Duration::from_secs_f64(sound::samples_to_seconds(queued));
                    let mut samples = vec![SILENCE; (requested_bytes / SAMPLE_BYTES) as usize];
                    requested_bytes %= SAMPLE_BYTES;
                    feed.fill_buffer(
                        &mut samples,
                        RATE,
                        query_time.take().unwrap_or_else(Instant::now) + delay,
                    );
                    protocol::write_memblock(self.socket.get_mut(), channel, &sound::to_pcm(&samples), 0)?;
                }
                Ok(Command::Error(error)) => return Err(ProtocolError::ServerError(error)),
                Ok(Command::PlaybackStreamKilled(_)) => {
                    return Err(ProtocolError::Invalid("the server killed the playback stream".into()));
                }
                // Other notifications are ignored.
                Ok(_) | Err(_) => {}
            }
        }
    }

    fn run_capture(&mut self, mut on_samples: impl FnMut(&[Stereo])) -> Result<(), ProtocolError> {
        let mut message = Vec::new();
        let mut bytes = Vec::new();
        loop {
            if self.receive_message(&mut message)?.channel != CONTROL_CHANNEL {
                bytes.append(&mut message);
                on_samples(&sound::from_pcm(&bytes));
                bytes.drain(..bytes.len() - bytes.len() % SAMPLE_BYTES as usize);
            } else if let Ok((_, Command::RecordStreamKilled(_))) =
                Command::read_tag_prefixed(&mut message.as_slice(), self.version)
            {
                return Err(ProtocolError::Invalid("the server killed the record stream".into()));
            }
        }
    }
}

fn make_properties() -> protocol::Props {
    let mut properties = protocol::Props::new();
    properties.set(protocol::Prop::ApplicationName, c"Glyphtoy");
    properties.set(protocol::Prop::MediaName, c"Sketch");
    properties
}

fn make_open_error(device: &str, error: ProtocolError) -> Diagnostic {
    let cause = match error {
        ProtocolError::ServerError(protocol::PulseError::NoEntity) => "audio device not found".into(),
        error => error.to_string(),
    };
    Diagnostic::error(format!("cannot open {device}: {cause}"))
}

fn make_buffer_attributes() -> BufferAttr {
    BufferAttr {
        max_length: u32::MAX,
        target_length: milliseconds_to_bytes(PLAYBACK_MILLISECONDS),
        pre_buffering: u32::MAX,
        minimum_request_length: milliseconds_to_bytes(10),
        fragment_size: milliseconds_to_bytes(10),
    }
}

pub fn open_output(mut feed: impl SpeakerFeed) -> Result<AudioStream> {
    const DEVICE: &str = "the speakers";
    let mut connection = PulseConnection::connect_to_server(DEVICE)?;
    let request = Command::CreatePlaybackStream(protocol::PlaybackStreamParams {
        sample_spec: FORMAT,
        channel_map: protocol::ChannelMap::stereo(),
        buffer_attr: make_buffer_attributes(),
        flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
        props: make_properties(),
        ..Default::default()
    });
    let stream = connection.send_request(&request).map_err(|error| make_open_error(DEVICE, error))?;
    let serve = move |mut connection: PulseConnection| {
        if let Err(error) = connection.run_playback(&stream, &mut feed) {
            feed.handle_disconnect(Diagnostic::error(format!(
                "the PulseAudio playback stream failed: {error}"
            )));
        }
    };
    connection.spawn_stream(serve).map_err(|error| make_open_error(DEVICE, error))
}

/// Opens the microphone. `on_samples` receives samples and `on_error` the error that ends the stream, both on
/// another thread.
pub fn open_input(
    on_samples: impl FnMut(&[Stereo]) + Send + 'static,
    on_error: impl Fn(Diagnostic) + Send + 'static,
) -> Result<AudioStream> {
    const DEVICE: &str = "the microphone";
    let mut connection = PulseConnection::connect_to_server(DEVICE)?;
    let request = Command::CreateRecordStream(protocol::RecordStreamParams {
        sample_spec: FORMAT,
        channel_map: protocol::ChannelMap::stereo(),
        buffer_attr: make_buffer_attributes(),
        flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
        props: make_properties(),
        ..Default::default()
    });
    let _: protocol::CreateRecordStreamReply =
        connection.send_request(&request).map_err(|error| make_open_error(DEVICE, error))?;
    let serve = move |mut connection: PulseConnection| {
        if let Err(error) = connection.run_capture(on_samples) {
            on_error(Diagnostic::error(format!("the audio input stream failed: {error}")));
        }
    };
    connection.spawn_stream(serve).map_err(|error| make_open_error(DEVICE, error))
}
