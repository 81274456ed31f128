/** The image formats that both browsers and models accept. SVG is left out, because it can contain a script. */
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;
export type ImageType = (typeof IMAGE_TYPES)[number];

export const isImageType = (type: string): boolean => IMAGE_TYPES.includes(type as ImageType);
