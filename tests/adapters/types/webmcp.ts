export declare function registerTools(): Promise<void>;
