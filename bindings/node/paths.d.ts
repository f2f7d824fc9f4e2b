/** The path of the C library. */
export const library: string;
/** The directory of its headers. */
export const include: string;
