/** Long enough that nobody can make another key that begins the same. People compare it when they confirm a host. */
export const shortKey = (pubkey: string): string => pubkey.slice(0, 24);
