/** The form of a team's or a worker's name, which becomes the name of a folder or a file. */
export const NAME = /^\w[\w.-]{0,127}$/;
export const NAME_RULE = "Use up to 128 letters, digits, '_', '-' and '.', and no path";
