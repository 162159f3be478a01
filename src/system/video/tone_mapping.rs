//! Converts BT.2020 video, HDR or not, to 8-bit BT.709.
//!
//! It uses only filters that every ffmpeg build has. `zscale` needs zimg, which Homebrew's and conda-forge's lack.
//! In the expressions, `ld(0)` is the input level, from 0 to 1.

/// The PQ EOTF of BT.2100, in units of 1,000 nits. Brighter values are clipped.
const PQ_TO_LINEAR: &str = "st(0,pow(ld(0),1/78.84375));\
    min(1,10*pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578125))";
/// The inverse HLG OETF of BT.2100, then the system gamma of a 1,000-nit display on each channel.
const HLG_TO_LINEAR: &str =
    "pow(if(lte(ld(0),0.5),ld(0)*ld(0)/3,(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),1.2)";
/// The BT.1886 EOTF and its inverse.
const SDR_TO_LINEAR: &str = "pow(ld(0),2.4)";
const LINEAR_TO_SDR: &str = "pow(ld(0),1/2.4)";
/// Scales the reference white of BT.2408, 203 nits, to 1. Levels up to 0.6 are unchanged, and a Möbius curve with a
/// continuous slope maps the rest, up to 1,000 nits, onto 0.6 to 1.
const COMPRESS_HIGHLIGHTS: &str =
    "st(0,ld(0)*1000/203);st(0,if(lte(ld(0),0.6),ld(0),1.041026*(ld(0)-0.345813)/(ld(0)-0.158974)))";
/// The matrix of BT.2407 from linear BT.2020 to linear BT.709.
const TO_BT709_PRIMARIES: &str =
    "colorchannelmixer=1.6605:-0.5876:-0.0728:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1187:0";

/// Returns the filters for RGB frames whose transfer function has the ffmpeg name `transfer`.
pub fn format_filters(transfer: &str) -> String {
    let compress_and_encode = format!("{COMPRESS_HIGHLIGHTS};{LINEAR_TO_SDR}");
    let [decode, encode] = match transfer {
        "smpte2084" => [PQ_TO_LINEAR, &compress_and_encode],
        "arib-std-b67" => [HLG_TO_LINEAR, &compress_and_encode],
        _ => [SDR_TO_LINEAR, LINEAR_TO_SDR],
    }
    .map(format_lookup_filter);
    format!("format=gbrp16le,{decode},{TO_BT709_PRIMARIES},{encode},scale=flags=accurate_rnd,format=gbrp")
}

/// Returns a filter that applies `expression` to red, green and blue through a lookup table.
fn format_lookup_filter(expression: &str) -> String {
    let expression = format!("'st(0,val/maxval);maxval*({expression})'");
    format!("lutrgb=r={expression}:g={expression}:b={expression}")
}
