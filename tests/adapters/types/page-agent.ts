import type { PageAgentConfig } from 'page-agent';

export declare const config: PageAgentConfig;
