// The images that browsers and models both take, known by their bytes. SVG is not among them: it can hold a script.
import { GIF } from 'image-size/types/gif';
import { JPG } from 'image-size/types/jpg';
import { PNG } from 'image-size/types/png';
import { WEBP } from 'image-size/types/webp';

const formats = { 'image/png': PNG, 'image/jpeg': JPG, 'image/gif': GIF, 'image/webp': WEBP };

export const isImageType = (type: string): boolean => Object.hasOwn(formats, type);

export interface Image {
  type: string;
  width: number;
  height: number;
}

/** EXIF's orientations from this one on lay the picture on its side. */
const SIDEWAYS = 5;

/** What image a file is, if any. Its beginning is enough. */
export function imageIn(bytes: Uint8Array): Image | null {
  try {
    const [type, format] = Object.entries(formats).find(([, { validate }]) => validate(bytes)) ?? [];
    if (!type || !format) return null;
    const { width, height, orientation = 1 } = format.calculate(bytes);
    if (!(width > 0 && height > 0)) return null;
    return orientation < SIDEWAYS ? { type, width, height } : { type, width: height, height: width };
  } catch {
    // It only begins like an image.
    return null;
  }
}
