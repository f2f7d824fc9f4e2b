import { marked } from 'marked';

/** @param {string} text */
export default (text) => marked.parse(text);
