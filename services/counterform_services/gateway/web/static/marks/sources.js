// Where a mark comes from: a file, typed words, a stored logo or a watch. Each has a `name`, and gives
//   picture()     {url, box, ground, text}, where `box` is what the picture covers in the image's
//                 pixels. A mark with no image has only `text`
//   input()       the `files` and `options` that name its image in a search
//   upload()      the same, always as a file, for a route that takes no `logo_id`
//   givenWords()  the `text` to send with those, or null if its words are to be read
//   preview()     the preview job from which a report takes its picture, if it needs one

import { get, path, request, run } from "../lib/api.js";

export class FileSource {
  #preview = null;

  constructor(file, page = null) {
    Object.assign(this, { file, page, name: file.name });
  }

  async picture() {
    const { result } = await this.preview();
    return { url: result.picture, box: [0, 0, result.width, result.height] };
  }

  async preview() {
    return (this.#preview ??= await run("POST", "v1/previews", this.input()));
  }

  input() {
    return { files: { image: this.file }, options: { page: this.page } };
  }

  upload() {
    return this.input();
  }

  givenWords() {
    return null;
  }
}

/** A query with no image: a mark's words, what its figure shows, or both. */
export class TypedSource {
  constructor(text, subject) {
    Object.assign(this, { text, subject, name: [text, subject].filter(Boolean).join(", ") });
  }

  picture() {
    return { text: this.name };
  }

  preview() {
    return null;
  }

  input() {
    return { files: {}, options: { subject: this.subject } };
  }

  upload() {
    return { files: {}, options: {} };
  }

  givenWords() {
    return this.text || null;
  }
}

class StoredSource {
  constructor(collection, shelf, name) {
    Object.assign(this, { collection, shelf, name });
  }

  get url() {
    return path`v1/collections/${this.collection}/${this.shelf}/${this.name}`;
  }

  async record() {
    return get(this.url);
  }

  /** `{url, ground}`, or null for a word mark. */
  async thumbnail() {
    try {
      const answer = await request("GET", `${this.url}/thumbnail`);
      const ground = answer.getResponseHeader("Counterform-Ground");
      return { url: await dataUrl(answer.response), ground };
    } catch (error) {
      if (error.code === "not_found") return null;
      throw error;
    }
  }

  async picture() {
    const [thumbnail, record] = await Promise.all([this.thumbnail(), this.record()]);
    return { ...thumbnail, box: record.region, text: record.text };
  }

  async givenWords() {
    const { text, text_source } = await this.record();
    return text_source === "given" ? (text ?? "") : null;
  }

  async upload() {
    const { page, crop, sha256 } = await this.record();
    if (!sha256) return { files: {}, options: {} };
    const { response } = await request("GET", `${this.url}/image`);
    return { files: { image: response }, options: { page, crop } };
  }
}

export class LogoSource extends StoredSource {
  constructor(collection, id) {
    super(collection, "logos", id);
  }

  input() {
    return { files: {}, options: { logo_id: this.name } };
  }

  preview() {
    return null;
  }
}

export class WatchSource extends StoredSource {
  constructor(collection, name) {
    super(collection, "watches", name);
  }

  input() {
    return this.upload();
  }

  async preview() {
    const { files, options } = await this.upload();
    return files.image && run("POST", "v1/previews", { files, options: { page: options.page } });
  }
}

/** Run a job on `input`. An option that is null here leaves the input's own in force. */
export function runOn(input, method, url, options, signal) {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== null));
  return run(method, url, { files: input.files, options: { ...input.options, ...given }, signal });
}

/** The `text` to send for a query. Words that were given for a whole mark do not hold for a crop. */
export async function wordsOf({ source, crop, text }) {
  return text ?? (crop ? null : await source.givenWords());
}

/** What `drawMark` needs: a source's `picture`, and its `segmentation` within `crop` if it has one. */
export async function drawable({ source, crop = null }, signal) {
  const picture = await source.picture();
  if (!picture.url) return { picture };
  const collection = source instanceof LogoSource ? source.collection : null;
  const input = await source.input();
  try {
    const job = await runOn(input, "POST", "v1/segmentations", { collection, crop }, signal);
    return { picture, segmentation: job.result };
  } catch (error) {
    if (error.code !== "blank_image") throw error;
    return { picture, segmentation: { region: picture.box, components: [] } }; // it is one colour
  }
}

function dataUrl(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}
