// Which URLs may be fetched. A URL can carry data out, so each part that the model may choose is opt-in.
import { SeadError } from '../../common/errors.js';
import { listed } from '../define.js';
import type { FetchProbeOptions } from '../fetch.js';
import { normalise, tryUrl } from './normalise.js';

type IsSecret = (field: string) => boolean;

interface Pattern {
  written: string;
  /** Absent in a pattern that is a path. */
  origin: string | undefined;
  pathname: string;
  search: string | undefined;
}

const PATTERN = /^(https?:\/\/(?:[\p{L}\w.*-]+|\[[\da-f:.]+\])(?::(?:\d+|\*))?)?(\/(?!\/)[^?#]*)?(?:\?([^#]+))?$/iu;
const WILDCARD = /[*(]|:[\p{L}_$]/u;

const invalid = (message: string): SeadError => new SeadError('invalid_options', `fetchProbes: ${message}`);

function parse(written: string): Pattern {
  const [, start, pathname, search] = PATTERN.exec(written) ?? [];
  const origin = start?.includes('*') ? start.toLowerCase() : start && tryUrl(start)?.origin;
  if (!(start ? origin : pathname)) throw invalid(`allow: ${written} must be a path from / or an http(s) URL.`);
  return { written, origin, pathname: pathname ?? '/', search };
}

function ownOrigin(base: string | undefined, patterns: readonly Pattern[]): string | undefined {
  if (base !== undefined) {
    if (!/^https?:\/\//i.test(base) || !tryUrl(base)) throw invalid('base must be an http(s) URL.');
    return new URL(base).origin;
  }
  if (globalThis.location) return location.origin;
  // Paths with no page yet: this is a server, rendering a page that will make the probe again.
  return patterns.every(({ origin }) => origin && !origin.includes('*')) ? patterns[0]?.origin : undefined;
}

function checkOptIns(pattern: Pattern, own: string | undefined, options: FetchProbeOptions): void {
  const { written, origin, pathname, search } = pattern;
  if (search && !options.allowQuery) throw invalid(`allow: ${written} has a query string, which needs allowQuery.`);
  const foreign = origin && own && origin !== own;
  if ((origin?.includes('*') || (foreign && WILDCARD.test(pathname))) && !options.allowCrossOriginWildcards) {
    throw invalid(`allow: ${written} could carry data to another origin, which needs allowCrossOriginWildcards.`);
  }
}

function checkQuery(url: URL, allowed: FetchProbeOptions['allowQuery'], isSecret: IsSecret): void {
  if (url.search && !allowed) throw new Error('A query string is not allowed.');
  for (const name of url.searchParams.keys()) {
    if (isSecret(name)) throw new Error(`${name} is secret and cannot be searched on.`);
    if (Array.isArray(allowed) && !allowed.includes(name)) {
      throw new Error(`The query parameter ${name} is not allowed. Allowed: ${listed(allowed)}.`);
    }
  }
}

async function matchesAny(url: URL, patterns: readonly Pattern[], own: string | undefined): Promise<boolean> {
  const Matcher = globalThis.URLPattern ?? (await import('urlpattern-polyfill/urlpattern')).URLPattern;
  return patterns.some(({ written, origin = own, pathname, search = '*' }) => {
    try {
      const onOrigin = origin?.includes('*') ? new Matcher(`${origin}/*`).test(url.origin) : origin === url.origin;
      return onOrigin && new Matcher({ pathname, search }).test(url.href);
    } catch {
      throw invalid(`allow: ${written} is not a valid URL pattern.`);
    }
  });
}

/** Checks the owner's patterns, and gives the function that turns the model's text into a URL to fetch, or throws. */
export function allowList(options: FetchProbeOptions): (text: string, isSecret: IsSecret) => Promise<URL> {
  const patterns = options.allow.map(parse);
  const own = ownOrigin(options.base, patterns);
  for (const pattern of patterns) checkOptIns(pattern, own, options);
  return async (text, isSecret) => {
    if (!own && patterns.some(({ origin }) => !origin)) throw invalid('outside a page, a path in allow needs base.');
    const url = normalise(text, own);
    checkQuery(url, options.allowQuery, isSecret);
    if (await matchesAny(url, patterns, own)) return url;
    throw new Error(`That URL is not allowed. Allowed: ${listed(options.allow)}.`);
  };
}
