export const STOP_WORDS = `a an the of to in on for from with and or is are be by at as it this that my me i you please`;
export const IRREGULAR_FORMS = `sent send, made make`;
export const KEPT_APART = `setting customer container`;
