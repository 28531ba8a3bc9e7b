// Plays a page's clips from memory, one at a time, and keeps track of how much of each has been heard.

// ITU-R BS.1534-3: 5 ms out and then 5 ms in, each a raised cosine, and never a cross-fade.
const FADE = 0.005;
const RISE = Float32Array.from({ length: 129 }, (_, n) => (1 - Math.cos((Math.PI * n) / 128)) / 2);
const FALL = RISE.slice().reverse();
const LEAD = 0.02; // seconds; a fade that began in the past would start with a step
const PADDING = 6 / 32768; // the server pads a trial's clips to one length with nothing but dither
const SLACK = 0.1; // seconds at the end of a clip that need not be heard

// At the device's own rate: any other makes some phones and sound cards crackle.
const context = new AudioContext();
if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's mute switch silences it

export async function decode(bytes, { trim }) {
  const buffer = await context.decodeAudioData(bytes);
  const samples = buffer.getChannelData(0);
  let end = samples.length;
  while (trim && end > 1 && Math.abs(samples[end - 1]) < PADDING) end--;
  return { buffer, seconds: Math.min(buffer.duration, end / buffer.sampleRate + 2 * FADE) };
}

export class Player {
  /** `needed` is how many seconds of each clip must be heard; a shorter clip must be heard whole. */
  constructor(clips, needed, onChange) {
    this.clips = clips;
    this.needed = needed;
    this.onChange = onChange;
    this.voice = null; // the clip that is playing, with its audio nodes
    this.last = null; // the index of the clip that was played last
    this.loop = false;
    this.keepPlace = false;
    this.played = clips.map(() => 0); // seconds
  }

  get playing() {
    return this.voice?.index ?? null;
  }

  get #elapsed() {
    const { start, offset, index } = this.voice;
    return Math.max(0, Math.min(context.currentTime - start, this.clips[index].seconds - offset));
  }

  /** Seconds into the playing clip. */
  get position() {
    return this.voice ? this.voice.offset + this.#elapsed : 0;
  }

  #total(index) {
    if (index !== this.playing) return this.played[index];
    // Hearing the start of a clip over and over does not add up to hearing all of it.
    const whole = this.needed >= this.clips[index].seconds && !this.keepPlace;
    return whole ? Math.max(this.played[index], this.#elapsed) : this.played[index] + this.#elapsed;
  }

  heard(index) {
    const total = this.#total(index);
    return total > 0 && total >= Math.min(this.needed, this.clips[index].seconds - SLACK);
  }

  toggle(index) {
    if (index === this.playing) this.stop();
    else this.play(index, this.keepPlace ? this.position + LEAD : 0);
  }

  play(index, offset = 0) {
    context.resume();
    const { buffer, seconds } = this.clips[index];
    if (offset > seconds - SLACK) offset = 0;
    const start = this.#release() + FADE;
    const end = start + Math.max(seconds - offset, 3 * FADE); // two curves must not overlap
    const source = new AudioBufferSourceNode(context, { buffer });
    // Two gains, so that an early stop never has to rewrite a fade that is under way.
    const envelope = new GainNode(context, { gain: 0 });
    const release = new GainNode(context);
    envelope.gain.setValueCurveAtTime(RISE, start, FADE).setValueCurveAtTime(FALL, end - FADE, FADE);
    source.connect(envelope).connect(release).connect(context.destination);
    source.start(start, offset);
    source.stop(end);
    source.onended = () => {
      release.disconnect();
      if (this.voice?.source !== source) return;
      if (this.loop) this.play(index);
      else this.stop();
    };
    this.voice = { index, source, release, start, offset };
    this.last = index;
    this.onChange();
  }

  stop() {
    this.#release();
    this.onChange();
  }

  /** Fades out whatever plays, and says when the fade begins. */
  #release() {
    const at = context.currentTime + LEAD;
    if (this.voice) {
      const { index, source, release } = this.voice;
      this.played[index] = this.#total(index);
      release.gain.setValueCurveAtTime(FALL, at, FADE);
      source.stop(at + FADE);
      this.voice = null;
    }
    return at;
  }
}
