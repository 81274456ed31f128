// Reads an image's type and size from its bytes.
import { GIF } from 'image-size/types/gif';
import { JPG } from 'image-size/types/jpg';
import { PNG } from 'image-size/types/png';
import { WEBP } from 'image-size/types/webp';
import type { ImageType } from './image-types.ts';

const formats = { 'image/png': PNG, 'image/jpeg': JPG, 'image/gif': GIF, 'image/webp': WEBP } satisfies Record<
  ImageType,
  unknown
>;

export interface Image {
  type: string;
  width: number;
  height: number;
}

/** EXIF orientations from this value up swap the width and the height. */
const FIRST_ROTATED_ORIENTATION = 5;

/** A file's image type and size, or null if it is not an image. The start of the file is enough. */
export function detectImage(bytes: Uint8Array): Image | null {
  try {
    const [type, format] = Object.entries(formats).find(([, { validate }]) => validate(bytes)) ?? [];
    if (!type || !format) return null;
    const { width, height, orientation = 1 } = format.calculate(bytes);
    if (!(width > 0 && height > 0)) return null;
    return orientation < FIRST_ROTATED_ORIENTATION ? { type, width, height } : { type, width: height, height: width };
  } catch {
    // The file starts like an image, but is malformed.
    return null;
  }
}
